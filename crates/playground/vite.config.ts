import { readFileSync } from "node:fs";
import { Marked } from "marked";
import { defineConfig } from "vite";
import { parse } from "yaml";

/** The manual's tour, without its title. Its links lead to pages that are not served here, so they become text. */
function tour(): string {
  const text = readFileSync(new URL("../../docs/tour.md", import.meta.url), "utf8");
  const marked = new Marked({ renderer: { link: ({ tokens }): string => marked.Parser.parseInline(tokens) } });
  return marked.parse(text.slice(text.indexOf("\n")), { async: false });
}

export default defineConfig({
  // Relative addresses let the files be served under any path.
  base: "./",
  worker: { format: "es" },
  // The page's content policy allows no `data:` address.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 600 },
  preview: { host: "127.0.0.1" },
  plugins: [
    { name: "tour", transformIndexHtml: (page) => page.replace("<!-- tour -->", tour) },
    {
      name: "yaml",
      transform: (text, id) =>
        id.endsWith(".yaml") ? { code: `export default ${JSON.stringify(parse(text))}`, map: null } : null,
    },
  ],
});
