// The packed package in Chromium, which is found on the path or by `CHROMIUM`: in a page and in a worker, with and without a bundler.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { chromium } from "playwright-core";
import * as vite from "vite";
import { work } from "./page/work.js";

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ["chromium", "google-chrome"].map((name) => join(folder, name)),
);
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));

describe("in a browser", { skip: !executablePath && "there is no Chromium" }, () => {
  let browser, project, expected;

  before(async () => {
    project = realpathSync(mkdtempSync(join(tmpdir(), "tollgate-")));
    cpSync(new URL("page", import.meta.url), project, { recursive: true });
    writeFileSync(join(project, "package.json"), '{"type": "module"}');
    const packed = execSync(`npm pack --ignore-scripts --silent --pack-destination "${project}"`, {
      encoding: "utf8",
    }).trim();
    execSync(`npm install --offline --silent --no-audit ./${packed}`, { cwd: project });
    expected = await work(() => import("tollgate/tools"));
    assert.deepEqual([expected.value, expected.stopped, expected.nested], [100, "cancelled", 1]);
    browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  });

  after(async () => {
    await browser?.close();
    rmSync(project, { recursive: true });
  });

  async function visit(url) {
    const page = await browser.newPage();
    const modules = [];
    page.on("request", (request) => request.url().endsWith(".wasm") && modules.push(request.url()));
    let modulesBeforeTools;
    await page.exposeFunction("beforeTools", () => void (modulesBeforeTools = modules.length));
    await page.goto(url);
    await page.waitForFunction(() => globalThis.attempt, null, { timeout: 120_000 });
    assert.deepEqual(await page.evaluate(() => globalThis.attempt()), [expected, expected]);
    assert.equal(modulesBeforeTools, 1);
    await page.close();
  }

  /** Serves files as they are, but for the package's name: a worker has no import map. */
  async function visitFiles(root, types) {
    const paths = {
      '"tollgate"': '"/node_modules/tollgate/dist/index.js"',
      '"tollgate/tools"': '"/node_modules/tollgate/dist/tools.js"',
    };
    const server = createServer(({ url }, response) => {
      const path = join(root, url === "/" ? "index.html" : url);
      if (!existsSync(path)) return response.writeHead(404).end();
      const isOwn = /^\/\w+\.js$/.test(url);
      const body = isOwn
        ? readFileSync(path, "utf8").replace(/"tollgate[/a-z]*"/g, (name) => paths[name])
        : readFileSync(path);
      response.writeHead(200, { "content-type": types[extname(path)] ?? "application/octet-stream" }).end(body);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    try {
      await visit(`http://127.0.0.1:${server.address().port}/`);
    } finally {
      server.close().closeAllConnections();
    }
  }

  const TYPES = { ".html": "text/html", ".js": "text/javascript" };
  const config = () => ({ root: project, configFile: false, logLevel: "error", worker: { format: "es" } });

  test("with no bundler, from a server that does not know WebAssembly's type", () => visitFiles(project, TYPES));

  test("built by Vite", async () => {
    await vite.build(config());
    await visitFiles(join(project, "dist"), { ...TYPES, ".wasm": "application/wasm" });
  });

  test("under Vite's server", async () => {
    const server = await (await vite.createServer({ ...config(), server: { host: "127.0.0.1", port: 0 } })).listen();
    try {
      await visit(server.resolvedUrls.local[0]);
    } finally {
      await server.close();
    }
  });
});
