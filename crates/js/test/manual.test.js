// Runs the examples of the manual and of the package's README. A line `expression; // => value` is an assertion.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { repository } from "./support.js";

for (const page of ["docs/javascript.md", "crates/js/README.md", "README.md"]) {
  const examples = [...readFileSync(repository(page), "utf8").matchAll(/```js\n([^]*?)```/g)];
  test(`the examples of ${page} give what they say`, async () => {
    assert.ok(examples.length > 0);
    for (const [, example] of examples) {
      const code = example
        .replace(/from "(tollgate[^"]*)"/g, (_, name) => `from "${import.meta.resolve(name)}"`)
        .replace(/^( *)(.+); \/\/ => (.+)$/gm, "$1assert.deepEqual($2, $3);");
      assert.match(code, /assert\.deepEqual/);
      await import(`data:text/javascript,${encodeURIComponent(`import assert from "node:assert/strict";\n${code}`)}`);
    }
  });
}
