import assert from "node:assert/strict";
import * as runner from "node:test";
import { Engine } from "tollgate";
import { heat, link, number, paste, setLimit, settled, source, suite, text, texts, view } from "./support.js";

const test = await suite(runner);
const schema =
  '{"type": "object", "required": ["weight"], "properties": {"weight": {"type": "integer"}}, "additionalProperties": false}';

test("it runs as you type, indents, and shows the last answer", async ({ open }) => {
  const page = await open(link({}));
  await page.locator("#script .cm-content").pressSequentially("fn twice(n) {\nn * 2 ");
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.type("\ntwice(21)");
  await settled(page);
  assert.equal(await source(page), "fn twice(n) {\n  n * 2 \n}\ntwice(21)");
  assert.equal(await text(page, "#value"), "42");
  await page.locator("#script .token-keyword", { hasText: "fn" }).waitFor();
});

test("completion knows the schema, hover the prices, and formatting the style", async ({ open }) => {
  const page = await open(link({ script: 'let  a="😀😀";[ 1,2 ].sum()+input', input: '{"weight": 4}', schema }));
  const editor = page.locator("#script .cm-content");
  await editor.press("ControlOrMeta+End");
  await page.keyboard.type(".we");
  await page.getByRole("option", { name: "weight" }).click();
  await settled(page);
  assert.equal(await text(page, "#value"), "7");

  await page.locator(".token-call", { hasText: "sum" }).hover();
  assert.match(await text(page, ".help"), /sum\(f\?\).*Price/s);
  await page.mouse.move(0, 0);
  await editor.press("ArrowLeft");
  await editor.press("F1");
  await page.locator(".help", { hasText: "weight" }).waitFor();

  await page.keyboard.press("Shift+Alt+F");
  await page.locator("#script .cm-line", { hasText: "[1, 2].sum() + input.weight" }).waitFor();
  await paste(page, "script", "let = (");
  await page.click("#format");
  await page.getByText("only once it parses").waitFor();
  await paste(page, "script", "1 + 1");
  await page.locator("#notice").waitFor({ state: "hidden" });
});

test("the tour opens over the page, and links nowhere", async ({ open }) => {
  const page = await open();
  await page.click("#show-tour");
  await page.getByRole("heading", { name: "Lists and maps" }).waitFor();
  assert.equal(await page.locator("#tour a").count(), 0);
});

for (const [name, dress] of Object.entries({
  plain: (text) => text,
  "with a BOM and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
})) {
  test(`places are right after emoji, ${name}`, async ({ open }) => {
    const page = await open(link({ script: dress('let a = "😀😀"; a + nowhere\n') }));
    assert.equal(await text(page, "#script .cm-lintRange-error"), "nowhere");
    for (const before of ["", "// 👩‍👩‍👧\n\n"]) {
      const failing = await open(
        link({ script: dress(`${before}let a = "😀😀"; input.absent\n`), input: dress('{\n"é": 1\n}') }),
      );
      assert.equal(await text(failing, ".ended-at"), "absent");
      assert.match(await text(failing, ".remark.ended"), /absent/);
      assert.deepEqual(Object.keys(await heat(failing)), [before ? "3" : "1"]);
    }
    await paste(page, "input", dress('["😀😀", oops]'));
    await paste(page, "script", "input");
    assert.equal(await text(page, "#input .cm-lintRange-error"), "oops");
  });
}

test("a broken schema and an input that does not fit are named", async ({ open }) => {
  const page = await open(link({ script: "input.weight", input: '{"weight": "heavy"}', schema }));
  assert.match(await text(page, "#result"), /The input was refused.*input\.weight/);
  await paste(page, "schema", '{\n"type": }');
  assert.match(await text(page, "#result"), /The schema was refused.*line 2/);
  assert.equal(await text(page, "#bound-note"), "The schema cannot be read.");
  await paste(page, "schema", "");
  assert.equal(await text(page, "#value"), '"heavy"');
});

test("the slider stops the run where that limit really does", async ({ open }) => {
  const script = 'var total = 0\nfor n in 0..9 {\n  total += n * n\n  print(total)\n}\nf"{total}".repeat(40)';
  const page = await open(link({ script, limit: 5000 }));
  const whole = await number(page, "#cost");
  const program = new Engine().compile(script);
  async function check() {
    await settled(page);
    const limit = Number((await page.inputValue("#limit")).replaceAll(",", ""));
    assert.ok(limit < whole);
    let error;
    assert.throws(
      () => program.run(null, { limit, result: "literal" }),
      (thrown) => (error = thrown).kind === "cost",
    );
    assert.equal(await text(page, "#limit-note"), `It stops the run on line ${error.line}.`);
    assert.ok((await text(page, ".ended-line")).startsWith(script.split("\n")[error.line - 1]));
    assert.equal((await texts(page, "#output")).join(""), error.output);
    assert.equal(await number(page, "#cost"), limit);
    return limit;
  }

  const box = await page.locator("#slider").boundingBox();
  await page.mouse.move(box.x + box.width * 0.9, box.y + 20);
  await page.mouse.down();
  const limits = [];
  for (const share of [0.55, 0.45, 0.2]) {
    await page.mouse.move(box.x + box.width * share, box.y + 20, { steps: 8 });
    limits.push(await check());
  }
  await page.mouse.up();
  assert.ok(limits[0] > limits[1] && limits[1] > limits[2]);

  await setLimit(page, whole);
  assert.ok(await page.isVisible("#value"));
  await page.press("#slider", "Shift+ArrowLeft");
  assert.equal(await check(), whole - 1);

  await setLimit(page, "lots");
  assert.match(await text(page, "#limit-note"), /Write a whole number/);
});

test("the bar keeps apart figures that differ a thousandfold", async ({ open }) => {
  const wide = '{"type": "array", "maxItems": 100000, "items": {"type": "integer"}}';
  const page = await open(link({ script: "input.sum()", input: "[1]", schema: wide, limit: 1e10 }));
  const [cost, bound, shut] = await Promise.all(
    ["cost", "bound", "shut"].map((name) => page.locator(`#bar-${name}`).boundingBox()),
  );
  assert.ok(cost.width > 100 && bound.width > cost.width + 100 && shut.x > bound.x + bound.width + 100);
});

test("the graph has each block's frequency, and the bytecode each line", async ({ open }) => {
  const page = await open(link({ script: "fn half(n) {\n  if n < 2 { return n }\n  div(n, 2)\n}\nhalf(9)" }));
  await view(page, "graph");
  await page.locator("#view-graph select").selectOption({ label: "half, line 1" });
  await page.locator(".arrow").first().waitFor({ state: "attached" });
  assert.deepEqual(
    (await texts(page, ".block .title")).map((title) => title.split(" · ")[1]),
    ["runs 1×", "runs 0.5×", "runs 0.5×", "runs 0.5×"],
  );
  assert.deepEqual(await texts(page, ".arrow text"), ["50%", "50%"]);
  await page.locator(".block", { hasText: "div" }).press("Enter");
  assert.match(await text(page, ".pointed-line"), /div\(n, 2\)/);

  await view(page, "bytecode");
  await page.locator("#view-bytecode tr", { hasText: "CallFunction" }).click();
  assert.match(await text(page, ".pointed-line"), /half\(9\)/);
  await paste(page, "script", "(");
  await page.locator("#view-bytecode").getByText("does not compile").waitFor();
});

test("markup in a script, an input, a schema or a draft stays text", async ({ open }) => {
  const markup = "<img id=leak src=x><b id=leak>";
  const page = await open(
    link({
      script: `// ${markup}\nfn shown(x) { x["${markup}"] == "${markup}" }\nprint(input.a, shown(input))\nif input.a == "${markup}" { input.a } else { 1 }`,
      input: JSON.stringify({ a: markup, [markup]: 1 }),
      schema: JSON.stringify({ properties: { a: { enum: [markup], description: markup }, b: { $ref: markup } } }),
    }),
  );
  const isText = async (selector) => {
    await page.locator(selector, { hasText: "<img id=leak" }).first().waitFor();
    assert.equal(await page.locator("#leak").count(), 0);
  };
  for (const selector of ["#value", "#output", ".remark.value"]) await isText(selector);
  await page.locator(".token-call", { hasText: "shown" }).last().hover();
  await isText(".help");
  for (const name of ["graph", "bytecode"]) {
    await view(page, name);
    await isText(`#view-${name}`);
  }
  await view(page, "run");
  await paste(page, "script", `throw "${markup}"`);
  for (const selector of ["#failure", ".remark.ended"]) await isText(selector);
  await paste(page, "script", `input.a == "${markup}!"`);
  await page.click("#problems");
  await isText("#line .problem");
  await page.click("#show-drafts");
  await isText("#draft-list");
});
