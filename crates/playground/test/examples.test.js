import assert from "node:assert/strict";
import * as runner from "node:test";
import { example, heat, number, paste, replace, setLimit, settled, source, suite, text, texts, view } from "./support.js";

const test = await suite(runner);

test(
  "the first screen is the discount rule, at the cost that the command gives",
  async ({ open }) => {
    const page = await open();
    assert.equal(await text(page, "#value"), '{"subtotal": 145.40, "discount": 19.54, "shipping": 0.00, "total": 125.86}');
    assert.equal(await number(page, "#cost"), 1203);
    assert.ok((await number(page, "#bound")) > 1203);
    const costs = await heat(page);
    assert.deepEqual([costs[4], costs[7], costs[11]], [147, 331, 88]);
    assert.equal(
      Object.values(costs).reduce((a, b) => a + b),
      1203,
    );
    assert.ok((await texts(page, ".remark.value")).includes("rate = 0.10"));

    await replace(page, "input", "silver", "gold");
    assert.ok((await heat(page))[11] < 10, "only the making of the thunk is paid for");
  },
  { viewport: { width: 1440, height: 1100 } },
);

test("the bound follows the schema", async ({ open }) => {
  const page = await open();
  await example(page, "bound");
  assert.equal(await text(page, "#value"), "[[1, 2]]");
  const bound = await number(page, "#bound");
  await replace(page, "schema", '"maxItems": 20', '"maxItems": 200');
  const growth = (await number(page, "#bound")) / bound;
  assert.ok(growth > 90 && growth < 110, String(growth));
  await replace(page, "schema", '"maxItems": 200,', "");
  assert.equal(await text(page, "#bound"), "none");
  assert.match(await text(page, "#bound-note"), /input\.meetings has no maxItems/);
  await page.click("#bound-note button");
  assert.match(await text(page, "#line"), /Line 5.*For a bound, .*maxItems/);
});

test("the thunk is worked out once, or never", async ({ open }) => {
  const page = await open();
  await example(page, "thunk");
  assert.equal(await text(page, "#value"), '"held, at a risk of 1500"');
  assert.equal(await text(page, "#output"), "scoring the customer\n");
  await replace(page, "input", "250", "50");
  assert.equal(await text(page, "#result"), 'Result"approved"');
  assert.ok((await number(page, "#cost")) < 100);
});

test("a budget is survived, and gives a bound", async ({ open }) => {
  const page = await open();
  await example(page, "budget");
  assert.equal(await text(page, "#output"), "6 takes 8 steps\n27 is too dear\n97 is too dear\n7 takes 16 steps\n");
  assert.ok((await number(page, "#bound")) >= (await number(page, "#cost")));
  await replace(page, "script", "500", "5000");
  assert.equal(await text(page, "#output"), "6 takes 8 steps\n27 takes 111 steps\n97 takes 118 steps\n7 takes 16 steps\n");
});

test("the runaway loop is ended by the limit, by Stop, or by paying more", async ({ open }) => {
  const page = await open();
  await example(page, "runaway");
  assert.equal(await text(page, ".remark.ended"), "stopped here, at 1,000,000 units");
  assert.equal(await text(page, "#bound"), "none");
  assert.equal(await page.locator("#output").count(), 0);

  await setLimit(page, "none", { settle: false });
  await page.getByText("still running").waitFor();
  await page.click("#stop");
  await settled(page);
  assert.equal(await text(page, "#result h3"), "Stopped");

  await replace(page, "input", "100", "200");
  assert.equal(await text(page, "#value"), '"paid off in 70 months"');
});

test("the mistake has a fix, which the keyboard reaches", async ({ open }) => {
  const page = await open();
  await example(page, "mistake");
  assert.equal(await text(page, "#value"), "145.40");
  assert.equal(await text(page, "#problems"), "1 warning");
  await page.press("#problems", "Enter");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.match(await source(page), /tier == "gold"/);
  assert.equal(await text(page, "#value"), "123.59");
  assert.ok(await page.isHidden("#problems"));
});

test("the log report prints its table", async ({ open }) => {
  const page = await open();
  await example(page, "latency");
  assert.match(await text(page, "#output"), /POST \/orders +3 +1 +151ms/);
  assert.equal(await text(page, "#value"), '{"read": 8, "skipped": 1}');
});

test("the spreadsheet's flame graph zooms", async ({ open }) => {
  const page = await open();
  await example(page, "sheet");
  assert.match(await text(page, "#value"), /"D3": 49.49/);
  assert.equal(await text(page, "#bound-note"), "Because the script is too intricate to analyse.");
  const labelEnd = await page
    .locator("#bar-bound")
    .evaluate((bar) => bar.getBoundingClientRect().right - parseFloat(getComputedStyle(bar, "::after").right));
  const barrier = (await page.locator("#bar-shut").boundingBox()).x;
  assert.ok(barrier - 20 < labelEnd && labelEnd < barrier - 7, "`no bound` ends just before the barrier");
  const frame = page.locator("#flame [title^='parse ']").first();
  const whole = (await page.locator("#flame > div").boundingBox()).width;
  assert.ok((await frame.boundingBox()).width < whole / 2);
  await frame.click();
  assert.equal(Math.round((await frame.boundingBox()).width), Math.round(whole));
  assert.match(await text(page, ".pointed-line"), /fn parse\(/);
});

test("the three caches differ in state and not in cost, and each leads to its place", async ({ open }) => {
  const page = await open();
  await example(page, "caches");
  const cost = await number(page, "#cost");
  await view(page, "caches");
  assert.deepEqual(await texts(page, ".state"), ["monomorphic", "polymorphic", "megamorphic"]);
  const costs = await heat(page);
  assert.deepEqual([costs[2], costs[3], costs[4], await number(page, "#cost")], [720, 720, 720, cost]);
  await page.locator("#view-caches .stop").last().click();
  assert.equal(await text(page, ".pointed-at"), "grams");
  assert.match(await text(page, ".pointed-line"), /of_six/);
  await paste(page, "script", "1 + 1");
  assert.match(await text(page, "#view-caches"), /uses no cache/);
});

test("of the examples, only the mistake has a problem", async ({ open }) => {
  const page = await open();
  const ids = await page.locator("#examples button").evaluateAll((all) => all.map(({ value }) => value));
  const troubled = [];
  for (const id of ids) {
    await example(page, id);
    if (await page.isVisible("#problems")) troubled.push(id);
  }
  assert.deepEqual(troubled, ["mistake"]);
});
