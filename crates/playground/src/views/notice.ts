// A message across the top of the page.

import { part } from "../dom";

/** With no text, it takes the message away. */
export function notify(text = ""): void {
  part("notice").hidden = !text;
  part("notice-text").textContent = text;
}

part("dismiss").addEventListener("click", () => {
  notify();
  part("limit").focus();
});
