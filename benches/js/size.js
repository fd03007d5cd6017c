// What a page with no bundler downloads: each file that an entry leads to, gzipped by itself at level 9.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const seen = new Set();

function weigh(url) {
  if (seen.has(url.href)) return 0;
  seen.add(url.href);
  const bytes = readFileSync(url);
  const named = url.href.endsWith(".js") ? [...String(bytes).matchAll(/"(\.\.?\/[^"]+\.(?:js|wasm))"/g)] : [];
  return named.reduce((sum, [, path]) => sum + weigh(new URL(path, url)), gzipSync(bytes, { level: 9 }).length);
}

for (const [name, entry] of Object.entries({ tollgate: "index.js", "tollgate/tools, besides": "tools.js" })) {
  console.log(name.padEnd(24), `${(weigh(new URL(entry, import.meta.resolve("tollgate"))) / 1e6).toFixed(3)} MB`);
}
