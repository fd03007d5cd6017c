// The flame graph: callers above their callees, each as wide as its cost. Choosing a frame zooms to it.

import { button, html, part, rove, show } from "../dom";
import { counted, grouped, percent } from "../text";
import type { Flame } from "../workers/flames";
import type { PointAt } from "./panel";

const MOST_DRAWN = 800;
/** A frame with less than this share of the width appears only on zooming. */
const NARROWEST = 0.004;

const overlaps = (a: Flame, b: Flame): boolean => a.start < b.start + b.total && b.start < a.start + a.total;

export class FlameGraph {
  readonly #element = part("flame");
  readonly #pointAt: PointAt;
  #flames: readonly Flame[] = [];
  /** From left to right. */
  #drawn = new Map<Element, Flame>();

  constructor(pointAt: PointAt) {
    this.#pointAt = pointAt;
    rove(this.#element, (key, element) => {
      const from = this.#drawn.get(element);
      if (!from) return undefined;
      const row = (depth: number): [Element, Flame][] => [...this.#drawn].filter(([, flame]) => flame.depth === depth);
      if (key === "ArrowLeft") return row(from.depth).findLast(([, flame]) => flame.start < from.start)?.[0];
      if (key === "ArrowRight") return row(from.depth).find(([, flame]) => flame.start > from.start)?.[0];
      if (key !== "ArrowUp" && key !== "ArrowDown") return undefined;
      return row(from.depth + (key === "ArrowUp" ? -1 : 1)).find(([, flame]) => overlaps(flame, from))?.[0];
    });
  }

  /** The dearest must come first. With none, it says `otherwise`. */
  show(flames: readonly Flame[], otherwise = "Nothing was spent."): void {
    this.#flames = flames;
    part("flame-note").textContent = flames[0] ? "Each call is as wide as its cost. Choose one to zoom." : "";
    if (flames[0]) this.#zoom(flames[0]);
    else show(this.#element, html("p", { class: "hint" }, otherwise));
  }

  #choose(flame: Flame): void {
    if (flame.line && flame.depth > 0) this.#pointAt({ line: flame.line });
    this.#zoom(flame)?.focus();
  }

  #zoom(focus: Flame): HTMLElement | undefined {
    const whole = this.#flames.reduce((sum, { depth, total }) => sum + (depth ? 0 : total), 0);
    const shown = this.#flames
      .filter((flame) => overlaps(flame, focus) && flame.total >= focus.total * NARROWEST)
      .slice(0, MOST_DRAWN);
    let focused;
    this.#drawn = new Map();
    for (const flame of shown.sort((a, b) => a.start - b.start || a.depth - b.depth)) {
      const { name, depth, start, total, self } = flame;
      const label = `${name} ${counted(total, "unit")}, ${percent(total / whole)} of the run, ${grouped(self)} of them its own`;
      const left = Math.max(0, start - focus.start) / focus.total;
      const width = Math.min(1, total / focus.total);
      const style = `left: ${100 * left}%; width: ${100 * width}%; --depth: ${depth}; --heat: ${self / total}`;
      const attributes = {
        style,
        title: label,
        "aria-label": label,
        tabindex: flame === focus ? 0 : -1,
        class: depth < focus.depth ? "caller" : "",
      };
      const element = button(
        attributes,
        () => this.#choose(flame),
        width > 0.04 && html("span", {}, name, " ", html("small", {}, grouped(total))),
      );
      for (const type of ["focus", "pointerenter"])
        element.addEventListener(type, () => (part("flame-note").textContent = label));
      this.#drawn.set(element, flame);
      if (flame === focus) focused = element;
    }
    const rows = Math.max(...shown.map(({ depth }) => depth)) + 1;
    show(this.#element, html("div", { style: `--rows: ${rows}` }, ...this.#drawn.keys()));
    return focused;
  }
}
