// The frame of a view under the hood: a few words, a pager, and a body that scrolls.

import { button, html, part, roveInOrder, show, type Child } from "../dom";
import type { Place } from "../editor/basics";
import type { Paging } from "../paging";

export type PointAt = (place: Place) => void;

export class Panel {
  /** The page that is wanted. */
  page = 0;
  readonly body = html("div", { class: "body" });
  readonly #menu: HTMLSelectElement;
  readonly #pager: HTMLElement;
  readonly #onTurn: () => void;
  #count = 0;

  constructor(name: string, about: string, onTurn: () => void) {
    this.#onTurn = onTurn;
    this.#menu = html("select", { "aria-label": `Part of the ${name}` });
    this.#menu.addEventListener("change", () => this.turnTo(Number(this.#menu.value)));
    const step = (by: number, label: string): Child =>
      button({}, () => this.turnTo((this.page + by + this.#count) % this.#count), label);
    this.#pager = html("div", { class: "pager", hidden: "" }, this.#menu, step(-1, "Previous"), step(1, "Next"));
    show(part(`view-${name}`), html("p", { class: "about" }, about), this.#pager, this.body);
  }

  turnTo(page: number): void {
    this.page = page;
    this.body.scrollTo(0, 0);
    if (this.body.contains(document.activeElement)) this.#menu.focus();
    this.#onTurn();
  }

  /** Arrows move among the content's elements of the class `stop`. */
  show({ page, count, menu }: Paging, content: Element): void {
    this.page = page;
    this.#count = count;
    this.#pager.hidden = count < 2;
    show(this.#menu, ...menu.map(([value, title]) => html("option", { value }, title)));
    this.#menu.value = String(page);
    roveInOrder(content, ".stop");
    show(this.body, content);
  }

  say(message: string): void {
    this.#pager.hidden = true;
    show(this.body, html("p", { class: "hint" }, message));
  }
}

export function table(headings: string[], rows: Child[]): HTMLElement {
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)))),
    html("tbody", {}, ...rows),
  );
}

/** A row that points at its place when it is chosen. `cells` gets the link, to put in one of them. */
export function placedRow(place: Place, pointAt: PointAt, cells: (link: Child) => Child[]): HTMLElement {
  const text = place.column ? `${place.line}:${place.column}` : String(place.line);
  const link = html("button", { class: "link stop", "aria-label": `Show line ${text}` }, text);
  const row = html("tr", {}, ...cells(link).map((cell) => html("td", {}, cell)));
  row.addEventListener("click", () => pointAt(place));
  return row;
}
