// A message across the top of the page.

import { part } from "../dom";

/** With no text, it takes the message away. */
export function notify(text = ""): void {
  part("notice").hidden = !text;
  part("notice-text").textContent = text;
}

/** Takes a message away, if it is the one that shows. */
export function retract(text: string): void {
  if (part("notice-text").textContent === text) notify();
}

part("dismiss").addEventListener("click", () => {
  notify();
  part("limit").focus();
});
