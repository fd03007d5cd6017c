// The grammar, run by the tokenizer that VS Code itself uses.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { OnigScanner, OnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, Registry, parseRawGrammar } from "vscode-textmate";

const GRAMMAR = "syntaxes/tollgate.json";

const registry = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner: (patterns) => new OnigScanner(patterns),
    createOnigString: (text) => new OnigString(text),
  })),
  loadGrammar: () => Promise.resolve(parseRawGrammar(readFileSync(GRAMMAR, "utf8"), GRAMMAR)),
});

/** Each piece of a text with its innermost scope, and how many rules are open at the end. */
async function tokenize(text: string): Promise<{ pieces: [string, string][]; open: number }> {
  const grammar = await registry.loadGrammar("source.tollgate");
  assert.ok(grammar);
  const pieces: [string, string][] = [];
  let state = INITIAL;
  for (const line of text.split(/\r?\n/)) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    for (const { startIndex, endIndex, scopes } of tokens) {
      pieces.push([line.slice(startIndex, endIndex).trim(), (scopes.at(-1) ?? "").replace(/\.tollgate$/, "")]);
    }
    state = ruleStack;
  }
  return { pieces, open: state.depth - 1 };
}

const CASES: [text: string, scopes: Record<string, string>][] = [
  ["fn größe(x) { x }", { fn: "storage.type", größe: "entity.name.function", x: "variable.other" }],
  ["struct Line(sku)", { struct: "storage.type", Line: "entity.name.type" }],
  ['import "tax.toll" as tax', { import: "keyword.control", as: "keyword.control", "tax.toll": "string.quoted" }],
  ["iffy !in inside", { iffy: "variable.other", "!in": "keyword.operator", inside: "variable.other" }],
  ["input?.in.sum()", { input: "variable.language", in: "variable.other.property", sum: "entity.name.function.member" }],
  ["{match: 1, true: 2}", { match: "variable.other.property", true: "constant.language" }],
  ["0..n", { "0": "constant.numeric", "..": "keyword.operator", n: "variable.other" }],
  ["[19.99d, 0xff, 1e-7, x1]", { "19.99d": "constant.numeric", "0xff": "constant.numeric", "1e-7": "constant.numeric", x1: "variable.other" }],
  ['"a\\"b // c\\q" // d', { '\\"': "constant.character.escape", "b // c": "string.quoted", "\\q": "invalid.illegal.escape", "// d": "comment.line.double-slash" }],
  ['r"\\d\\" + x', { "\\d\\": "string.quoted.raw", x: "variable.other" }],
  ["'one\ntwo' + x", { two: "string.quoted", x: "variable.other" }],
  ['f"{{ {total:,.2} \\u{e9}"', { "{{": "constant.character.escape", total: "variable.other", ":,.2": "storage.type.format", "\\u{e9}": "constant.character.escape" }],
  ['f"{ {a: "b"}.len():}^9} end"', { a: "variable.other.property", b: "string.quoted", ":}^9": "storage.type.format", end: "string.interpolated" }],
  ["/* let\n/* */ var", { let: "comment.block", var: "storage.type" }],
  ["#!/usr/bin/env -S tollgate run", { "#!/usr/bin/env -S tollgate run": "comment.line.shebang" }],
];

for (const [text, scopes] of CASES) {
  void test(JSON.stringify(text), async () => {
    const { pieces, open } = await tokenize(text);
    const found = Object.keys(scopes).map((word) => pieces.find(([piece]) => piece === word) ?? [word, "no token"]);
    assert.deepEqual(Object.fromEntries(found), scopes);
    assert.equal(open, 0);
  });
}

void test("the examples and benchmarks leave nothing open, and have nothing illegal", async () => {
  const scripts = ["../../../examples", "../../../benches/programs"].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".toll"))
      .map((name) => join(folder, name)),
  );
  assert.ok(scripts.length > 10);
  for (const script of scripts) {
    const { pieces, open } = await tokenize(readFileSync(script, "utf8"));
    assert.deepEqual([open, pieces.filter(([, scope]) => scope.startsWith("invalid"))], [0, []], script);
  }
});
