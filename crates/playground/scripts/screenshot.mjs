// Makes docs/playground.png from the built playground.

import { fileURLToPath } from "node:url";
import { launch } from "../test/support.js";

const site = await launch();
try {
  const { open } = await site.profile({ viewport: { width: 1440, height: 1030 } });
  const page = await open();
  await page.locator("#script .token-keyword").first().waitFor();
  await page.locator("#script .cm-line", { hasText: "let subtotal" }).click({ position: { x: 2, y: 9 } });
  await page.locator("h1").click();
  await page.evaluate(() => document.fonts.ready);
  await page.screenshot({ path: fileURLToPath(new URL("../../../docs/playground.png", import.meta.url)) });
} finally {
  await site.close();
}
