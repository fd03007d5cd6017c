// What a page with no bundler downloads: each file that an entry leads to, compressed by itself at the highest level.

import { readFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";

const seen = new Set();

/** The contents of a file, and of those that it leads to, unless they have been seen. */
function contents(url) {
  if (seen.has(url.href)) return [];
  seen.add(url.href);
  const bytes = readFileSync(url);
  const named = url.href.endsWith(".js") ? [...String(bytes).matchAll(/"(\.\.?\/[^"]+\.(?:js|wasm))"/g)] : [];
  return [bytes, ...named.flatMap(([, path]) => contents(new URL(path, url)))];
}

for (const [name, entry] of Object.entries({ tollgate: "index.js", "tollgate/tools, besides": "tools.js" })) {
  const files = contents(new URL(entry, import.meta.resolve("tollgate")));
  const weigh = (compress) => (files.reduce((sum, bytes) => sum + compress(bytes).length, 0) / 1e6).toFixed(3);
  const gzipped = weigh((bytes) => gzipSync(bytes, { level: 9 }));
  console.log(name.padEnd(24), `${gzipped} MB gzipped, ${weigh(brotliCompressSync)} MB with Brotli`);
}
