import assert from "node:assert/strict";
import * as runner from "node:test";
import { link, number, paste, settled, suite, text, texts, view } from "./support.js";

const test = await suite(runner);

/** However much there is to show, the page draws only so much. */
async function assertSmall(page) {
  const [elements, characters] = await page.evaluate(() => [
    document.querySelectorAll("*").length,
    document.body.textContent.length,
  ]);
  assert.ok(elements < 10_000 && characters < 300_000, `${elements} elements and ${characters} characters`);
}

const worker = (page, name) => page.workers().findLast((each) => each.url().includes(name));

async function assertWorks(page) {
  await paste(page, "script", "6 * 7");
  assert.equal(await text(page, "#value"), "42");
  assert.ok((await number(page, "#bound")) > 0);
}

test("an edit takes over from a run that never ends, and the editor's help goes on meanwhile", async ({ open }) => {
  const page = await open(link({ script: "print(1)\nwhile true {}", limit: null }), { settle: false });
  await page.getByText("still running").waitFor();
  await page.locator(".token-call").hover();
  await page.locator(".help").waitFor();
  await assertWorks(page);
});

test("a huge output, result and error are cut", async ({ open }) => {
  const page = await open(link({ script: 'for n in 0..200_000 { print(n) }\n"x".repeat(20_000_000)', limit: null }));
  assert.match(await text(page, "#result"), /start of its 20,000,002 characters.*start of its 1,288,890 characters/s);
  await assertSmall(page);
  await paste(page, "script", 'throw "x".repeat(20_000_000)');
  assert.match(await text(page, "#failure"), /xxx/);
  await assertSmall(page);
});

test("endless recursion and endless growth end in errors", async ({ open }) => {
  const page = await open(link({ script: "fn a(n) { b(n) + 1 }\nfn b(n) { a(n) + 1 }\na(0)", limit: null }));
  assert.equal(await text(page, "#result h3"), "Error: depth");
  await assertSmall(page);
  await paste(page, "script", 'var s = "x"\nwhile true { s += s }');
  assert.equal(await text(page, "#result h3"), "Error: memory");
  await assertWorks(page);
});

test("a flame graph of thousands of stacks is drawn in part", async ({ open }) => {
  const script = Array.from(
    { length: 14 },
    (_, n) => `fn f${n}() { g${n}() + h${n}() }\nfn g${n}() { f${n + 1}() }\nfn h${n}() { f${n + 1}() }`,
  );
  const page = await open(link({ script: `${script.join("\n")}\nfn f14() { 1 }\nf0()`, limit: null }));
  assert.equal(await text(page, "#value"), "16384");
  assert.ok((await page.locator("#flame button").count()) > 100);
  await assertSmall(page);
});

test("thousands of blocks, instructions and caches come in pages", async ({ open }) => {
  const page = await open(link({ script: `var a = 0\n${"if input.n > a { a += 1 }\n".repeat(2000)}a`, input: '{"n": 1500}' }));
  assert.equal(await text(page, "#value"), "1500");
  await view(page, "graph");
  await assertSmall(page);
  const target = (await texts(page, ".signpost"))[0].replace("go to ", "");
  await page.locator(".signpost").first().press("Enter");
  await page.locator(".block .title", { hasText: `${target} ·` }).waitFor();
  await view(page, "bytecode");
  await view(page, "caches");
  await page.locator("#view-caches").getByText("Previous").click();
  assert.match(await page.locator("#view-caches .stop").last().textContent(), /^2001:/);
  await assertSmall(page);
});

test("pastes of 4 MiB are run or refused", async ({ open }) => {
  const page = await open(link({ script: "input.len()", limit: null }));
  await paste(page, "input", `[${"1234567,".repeat(1 << 19)}0]`);
  assert.equal(await text(page, "#value"), String((1 << 19) + 1));
  await assertSmall(page);
  await paste(page, "input", "");
  await paste(page, "script", `${"// 456789012345\n".repeat((1 << 18) - 1)}1 + 2`);
  assert.equal(await text(page, "#value"), "3");
  await assertSmall(page);
  await paste(page, "script", `// ${"\x01".repeat(9000)} a${"\u0301".repeat(900)} é 👩‍👩‍👧`);
  assert.deepEqual(await texts(page, "#script .invisible"), ["U+0001…", "U+0301…"]);
  await paste(page, "script", "\x011".repeat(9000));
  assert.match(await text(page, "#failure"), /invisible character/);
  await page.locator("#script .token-number").first().waitFor();
  assert.ok((await page.locator("#script .token-number").count()) <= 3000);
  await paste(page, "script", "1 + ".repeat((1 << 20) + 1));
  assert.match(await text(page, "#failure"), /may hold 4 MiB/);
  await assertWorks(page);
});

test("Stop ends a worker that hangs, and the next run has a new one", async ({ open }) => {
  const page = await open(link({ script: "1" }));
  await worker(page, "runner").evaluate(() =>
    addEventListener(
      "message",
      () => {
        for (;;);
      },
      { capture: true },
    ),
  );
  await worker(page, "runner").evaluate(() => (self.postMessage = () => {}));
  await page.click("#run");
  await page.click("#stop");
  await settled(page);
  assert.equal(await text(page, "#result h3"), "Stopped");
  await assertWorks(page);
});

test("workers that die are replaced", async ({ open, context, faults }) => {
  await context.clock.install();
  const page = await open(link({ script: "1" }));
  for (const name of ["runner", "analyser"]) await worker(page, name).evaluate(() => void (self.postMessage = () => close()));
  await page.click("#run");
  await page.clock.fastForward(31_000);
  await settled(page);
  assert.match(await text(page, "#failure"), /no answer in 30 seconds/);
  assert.match(await text(page, "#bound-note"), /no answer in 30 seconds/);
  await assertWorks(page);

  await worker(page, "runner").evaluate(() => void (self.postMessage = () => reportError(new Error("on purpose"))));
  await page.click("#run");
  await page.getByText("The worker failed").first().waitFor();
  await assertWorks(page);
  faults.splice(0, Infinity, ...faults.filter((fault) => !fault.includes("on purpose")));
});

test("a download that fails is reported, and Run tries again", async ({ open, context, faults }) => {
  await context.route("**/*.wasm", (route) => route.fulfill({ status: 503 }));
  const page = await open(link({ script: "6 * 7" }));
  assert.match(await text(page, "#failure"), /could not be loaded/);
  await context.unrouteAll();
  await page.click("#run");
  await settled(page);
  assert.equal(await text(page, "#value"), "42");
  await page.click("#script .cm-content");
  await page.locator("#script .token-number").first().waitFor();
  faults.splice(0, Infinity, ...faults.filter((fault) => !/503|cannot load/.test(fault)));
});
