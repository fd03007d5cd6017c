import assert from "node:assert/strict";
import * as runner from "node:test";
import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { example, link, pack, paste, setLimit, settled, source, suite, text, texts } from "./support.js";

const test = await suite(runner);
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8").trim();

async function reload(page) {
  await page.reload();
  await settled(page);
}

async function draftTitles(page) {
  await page.click("#show-drafts");
  const titles = await texts(page, ".draft code");
  await page.keyboard.press("Escape");
  return titles.sort();
}

test("a link of version 1 opens, and sharing writes the same", async ({ open, address }) => {
  const page = await open(fixture("link-v1.txt"));
  assert.equal(await source(page), '// Zoë 🧾\nprint("tea")\ninput.qty * 3');
  assert.deepEqual([await text(page, "#value"), await page.inputValue("#limit")], ["42", "4,321"]);
  assert.match(await text(page, "#bound-note"), /fits the schema/);

  await page.click("#share");
  await page.locator("#sharing").waitFor();
  const shared = await page.inputValue("#link");
  assert.ok(shared.startsWith(`${address}#v1.`));
  const contents = (url) => JSON.parse(inflateSync(Buffer.from(url.split("#v1.")[1], "base64url")));
  assert.deepEqual(contents(shared), contents(fixture("link-v1.txt")));
  assert.equal(await text(await open(new URL(shared).hash), "#value"), "42");
});

test("storage of version 1 is read, and entries that are not understood are left alone", async ({ open }) => {
  const stored = JSON.parse(fixture("storage-v1.json"));
  const strange = {
    "tollgate.draft.new": '{"version": 2, "script": 5}',
    "tollgate.draft.torn": '{"vers',
    "tollgate.draft.null": "null",
  };
  const page = await open();
  await page.evaluate(
    ([stored, strange]) => {
      Object.assign(localStorage, stored.localStorage, strange);
      Object.assign(sessionStorage, stored.sessionStorage);
    },
    [stored, strange],
  );
  await reload(page);
  assert.deepEqual(
    [await text(page, "#value"), await page.inputValue("#limit"), await text(page, "#title")],
    ["6", "none", "Thunk"],
  );
  const other = await open();
  assert.deepEqual([await text(other, "#value"), await other.inputValue("#limit")], ["42", "4,321"]);
  await paste(other, "script", "1");
  assert.deepEqual(await draftTitles(other), ["// Zoë 🧾", "1"]);
  const kept = await other.evaluate(() => ({ ...localStorage }));
  assert.deepEqual({ ...kept, ...strange, ...stored.localStorage }, kept);
});

test("a bad link gets a message, and leaves the work as it was", async ({ open }) => {
  const page = await open();
  await paste(page, "script", "6 * 7");
  const good = fixture("link-v1.txt");
  for (const [fragment, message] of [
    [good.slice(0, -9), /damaged/],
    [`${good.slice(0, 40)}AAAA${good.slice(44)}`, /damaged/],
    ["#v1.%%%", /damaged/],
    ["#hello", /damaged/],
    [pack("null"), /damaged/],
    [link({ limit: -1 }), /damaged/],
    [link({ script: 5 }), /damaged/],
    ["#v2.abc", /newer playground/],
    [pack(Buffer.alloc(500 << 20, " ")), /may hold 8 MiB/],
    [`#v1.${"A".repeat(1_000_000)}`, /may hold 8 MiB/],
  ]) {
    await page.evaluate((fragment) => (location.hash = fragment), fragment);
    await page.locator("#notice").waitFor();
    assert.match(await text(page, "#notice"), message);
    await page.click("#dismiss");
    assert.equal(await source(page), "6 * 7");
  }
  const fresh = await open("#v1.broken");
  assert.match(await text(fresh, "#notice"), /damaged/);
  assert.equal(await text(fresh, "#value"), "42");
});

test("a reload straight after an edit keeps all four parts, in one draft", async ({ open }) => {
  const page = await open(link({ script: "1" }));
  await paste(page, "schema", '{"type": "integer"}');
  await paste(page, "input", "20");
  await setLimit(page, "7k");
  for (const [script, value] of [
    ["input + 1", "21"],
    ["input + 2", "22"],
  ]) {
    await paste(page, "script", script, { settle: false });
    await reload(page);
    assert.deepEqual([await text(page, "#value"), await page.inputValue("#limit")], [value, "7,000"]);
  }
  await page.click("#tab-schema");
  assert.equal(await source(page, "schema"), '{"type": "integer"}');
  assert.deepEqual(await draftTitles(page), ["input + 2"]);
});

test("an example, a link, a new script and a second tab each leave the work in a draft", async ({ open }) => {
  const page = await open();
  await setLimit(page, 500);
  assert.deepEqual(await draftTitles(page), []);
  await paste(page, "script", '"before the example"', { settle: false });
  await example(page, "budget");
  await paste(page, "script", '"before the link"', { settle: false });
  await page.evaluate((fragment) => (location.hash = fragment), link({ script: "5" }));
  await page.getByText("A shared script").waitFor();
  await paste(page, "script", '"before new"', { settle: false });
  await page.click("#new");
  await paste(page, "script", '"first tab"');
  await draftTitles(page);

  const second = await open();
  assert.equal(await source(second), '"first tab"');
  await paste(second, "script", '"second tab"');
  await reload(second);
  await reload(page);
  assert.deepEqual([await source(page), await source(second)], ['"first tab"', '"second tab"']);
  assert.deepEqual(await draftTitles(page), [
    '"before new"',
    '"before the example"',
    '"before the link"',
    '"first tab"',
    '"second tab"',
  ]);

  await page.click("#show-drafts");
  page.once("dialog", (dialog) => dialog.accept());
  await page.locator("#draft-list li", { hasText: "before new" }).getByText("Delete").click();
  assert.equal(await page.locator(".draft").count(), 4);
  await page.locator(".draft", { hasText: "before the link" }).click();
  await settled(page);
  assert.equal(await text(page, "#value"), '"before the link"');
});

test("when storage is full the page says so, and holds on to the draft", async ({ open }) => {
  const page = await open();
  await page.evaluate(() => {
    for (let size = 1 << 23, key = 0; size >= 1;) {
      try {
        localStorage.setItem(String(key++), "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await paste(page, "script", '"precious"');
  await page.getByText("no room for your draft").waitFor();
  await example(page, "thunk");
  assert.deepEqual(await draftTitles(page), ['"precious"']);
});
