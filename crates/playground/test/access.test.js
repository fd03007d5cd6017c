import assert from "node:assert/strict";
import * as runner from "node:test";
import axe from "axe-core";
import { example, paste, settled, suite, text, view } from "./support.js";

const test = await suite(runner);

async function audit(page, where) {
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
  );
  assert.deepEqual(found, [], where);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${where} is wider than the window`);
}

for (const colorScheme of ["light", "dark"]) {
  for (const width of [1440, 375]) {
    test(
      `axe finds nothing, ${colorScheme} at ${width} pixels`,
      async ({ open }) => {
        const page = await open();
        await page.evaluate(axe.source);
        await page.locator("#script .token-keyword").first().waitFor();
        for (const name of ["graph", "bytecode", "caches", "run"]) {
          await view(page, name);
          await audit(page, name);
        }
        await example(page, "runaway");
        await page.click("#tab-schema");
        await audit(page, "a stopped run");
        await example(page, "mistake");
        await page.click("#problems");
        await audit(page, "a warning");
        await paste(page, "script", "1 +");
        await audit(page, "an error");
        for (const [opener, dialog] of [
          ["#show-drafts", "#drafts"],
          ["#share", "#sharing"],
        ]) {
          await page.click(opener);
          await page.locator(dialog).waitFor();
          await audit(page, dialog);
          await page.keyboard.press("Escape");
        }
      },
      { colorScheme, viewport: { width, height: 800 } },
    );
  }
}

/** Presses Tab until the focus leaves the page, and names each stop. Each must show that it has the focus. */
async function tabThrough(page) {
  await page.focus("#new");
  const stops = [];
  while (stops.length < 60) {
    await page.keyboard.press("Tab");
    const stop = await page.evaluate(async () => {
      const element = document.activeElement;
      if (element === document.body || element.id === "new") return null;
      const editor = element.closest(".cm-editor");
      // CodeMirror takes note of the focus a moment later.
      for (let frame = 0; editor && !editor.matches(".cm-focused") && frame < 120; frame++)
        await new Promise(requestAnimationFrame);
      const ring = editor ? getComputedStyle(editor, "::after").borderStyle : getComputedStyle(element).outlineStyle;
      return { name: element.id || element.parentElement.closest("[id]").id, ring };
    });
    if (!stop) return [...new Set(stops)];
    assert.equal(stop.ring, "solid", stop.name);
    stops.push(stop.name);
  }
  assert.fail(`the focus is trapped: ${stops}`);
}

test("Tab reaches every part and leaves again, and arrows move within one", async ({ open }) => {
  const page = await open();
  const start = ["show-tour", "show-drafts", "share", "examples", "limit", "slider", "format", "run", "stop", "script", "line"];
  assert.deepEqual(await tabThrough(page), [...start, "tab-run", "result", "tab-input", "input", "flame"]);

  await page.locator("#flame button").first().press("ArrowDown");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowDown");
  assert.match(await text(page, "#flame-note"), /^Line\.total 147 units, 12\.2% of the run/);

  await page.press("#slider", "PageDown");
  await page.press("#slider", "PageDown");
  await settled(page);
  assert.equal(await text(page, ".remark.ended"), "stopped here, at 500 units");
  await page.press("#slider", "PageUp");

  await page.focus("#tab-run");
  for (const name of ["graph", "bytecode", "caches"]) {
    await page.keyboard.press("ArrowRight");
    await page.locator(`#view-${name} .stop`).first().waitFor();
    await settled(page);
    assert.deepEqual(await tabThrough(page), [...start, `tab-${name}`, `view-${name}`]);
    await page.locator(`#view-${name} .stop`).first().press("End");
    await page.keyboard.press("Enter");
    assert.equal(await page.locator(".pointed-line").count(), 1);
    await page.focus(`#tab-${name}`);
  }
});

test("New takes the keys to the script, and a message cannot turn the page's words round", async ({ open }) => {
  const page = await open();
  await page.press("#new", "Enter");
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText('assert(false, char(8238) + "abc")');
  await page.locator("#failure", { hasText: "abc" }).waitFor();
  const [message, place] = await Promise.all(["bdi", "button"].map((tag) => page.locator(`#failure ${tag}`).boundingBox()));
  assert.ok(message.x + message.width < place.x);
});
