// Serves the built playground on 127.0.0.1, under a path of its own, and drives it in Chromium.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { chromium } from "playwright-core";

const BASE = "/some/folder/";
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return process.env.CHROMIUM ?? paths.find(existsSync) ?? assert.fail("put Chromium on the PATH, or its path in CHROMIUM");
}

export const pack = (bytes) => `#v1.${deflateSync(bytes).toString("base64url")}`;
export const link = (workspace) => pack(JSON.stringify({ script: "", input: "", schema: "", limit: 1_000_000, ...workspace }));

export async function launch() {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const name = pathname.slice(BASE.length) || "index.html";
    const body = pathname.startsWith(BASE) && (await readFile(new URL(`../dist/${name}`, import.meta.url)).catch(() => null));
    if (body) response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "application/octet-stream" }).end(body);
    else response.writeHead(404).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const address = `http://127.0.0.1:${server.address().port}${BASE}`;
  const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });

  /** A new profile. Its `faults` are uncaught errors, complaints of the browser's, and requests for anything but the playground. */
  async function profile(options) {
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
    context.setDefaultTimeout(Number(process.env.TIMEOUT_MS ?? 120_000));
    const faults = [];
    context.on("weberror", (error) => faults.push(error.error().stack));
    context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    context.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
    async function open(fragment = "", { settle = true } = {}) {
      const page = await context.newPage();
      await page.goto(address + fragment);
      if (settle) await settled(page);
      return page;
    }
    return { context, faults, open };
  }

  async function close() {
    await browser.close();
    server.close();
  }
  return { address, profile, close };
}

/** Gives a `test` whose body gets a new profile, and which fails on any fault. */
export async function suite({ test, after }) {
  const site = await launch();
  after(site.close);
  return (name, body, options) =>
    test(name, async () => {
      const profile = await site.profile(options);
      try {
        await body({ ...profile, address: site.address });
        assert.deepEqual(profile.faults, []);
      } finally {
        await profile.context.close();
      }
    });
}

/** Waits for the run and the analysis of what the page shows now. */
export async function settled(page) {
  await page.waitForFunction(() => ["result", "bound"].every((id) => document.getElementById(id).ariaBusy === "false"));
}

export const text = (page, selector) => page.locator(selector).textContent();
export const texts = (page, selector) => page.locator(selector).allTextContents();
export const number = async (page, selector) => Number((await text(page, selector)).replaceAll(",", ""));

/** What an editor shows, less the remarks. */
export const source = (page, id = "script") =>
  page.locator(`#${id} .cm-line`).evaluateAll((lines) =>
    lines
      .map((line) =>
        [...line.childNodes]
          .filter((node) => !node.matches?.(".remark, .cm-placeholder"))
          .map((node) => node.textContent)
          .join(""),
      )
      .join("\n"),
  );

/** Pastes over all that an editor holds. */
export async function paste(page, id, content, { settle = true } = {}) {
  if (id !== "script") await page.click(`#tab-${id}`);
  const editor = page.locator(`#${id} .cm-content`);
  await editor.press("ControlOrMeta+a");
  await editor.evaluate((element, content) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", content);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, content);
  if (settle) await settled(page);
}

export async function replace(page, id, old, by) {
  if (id !== "script") await page.click(`#tab-${id}`);
  const before = await source(page, id);
  assert.ok(before.includes(old), `the ${id} has no ${old}`);
  await paste(page, id, before.replace(old, by));
}

export async function setLimit(page, limit, { settle = true } = {}) {
  await page.fill("#limit", String(limit));
  await page.press("#limit", "Enter");
  if (settle) await settled(page);
}

export async function example(page, id) {
  await page.click(`#examples [value=${id}]`);
  await settled(page);
}

export async function view(page, name) {
  await page.click(`#tab-${name}`);
  await settled(page);
  if (name !== "run") await page.locator(`#view-${name} .stop`).first().waitFor();
}

/** The figures of the margin, by line number. */
export const heat = (page) =>
  page.evaluate(() => {
    const top = (element) => Math.round(element.getBoundingClientRect().top);
    const numbers = [...document.querySelectorAll("#script .cm-lineNumbers .cm-gutterElement")];
    const lines = new Map(numbers.map((element) => [top(element), element.textContent]));
    const marks = [...document.querySelectorAll(".heat")];
    return Object.fromEntries(marks.map((mark) => [lines.get(top(mark)), Number(mark.textContent.replaceAll(",", ""))]));
  });
