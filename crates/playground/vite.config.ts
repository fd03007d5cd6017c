import { defineConfig } from "vite";
import { parse } from "yaml";

export default defineConfig({
  // Relative addresses let the files be served under any path.
  base: "./",
  worker: { format: "es" },
  // The page's content policy allows no `data:` address.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 600 },
  preview: { host: "127.0.0.1" },
  plugins: [
    {
      name: "yaml",
      transform: (text, id) =>
        id.endsWith(".yaml") ? { code: `export default ${JSON.stringify(parse(text))}`, map: null } : null,
    },
  ],
});
