// The cost, the bound and the limit, on one bar whose handle is the limit.
//
// The three often differ a thousandfold, so the scale is logarithmic. It only grows while a script is open, and never during a
// drag, so that the handle stays under the pointer.

import type { Place } from "../editor/basics";
import { button, html, part, prose, show, type Child } from "../dom";
import { compact, counted, grouped, percent } from "../text";
import type { Bound } from "../workers/analyser";
import type { Run } from "../workers/runner";
import { MOST_LIMIT, parseLimit } from "../workspace";

const FEWEST_DECADES = 3;
/** An arrow key multiplies or divides the limit by this. */
const STEP = 1.05;
/** A barrier past this would cover the label at the end of the bar, which then goes before it. */
const CROWDED_PERCENT = 60;

const figure = (units: number): string => (units < 1e12 ? grouped(units) : compact(units));

export class Meter {
  readonly #slider = part("slider") as HTMLInputElement;
  readonly #field = part("limit") as HTMLInputElement;
  readonly #goTo: (place: Place) => void;
  #limit: number | null = null;
  #run: Run = {};
  /** What the run in progress has cost so far. */
  #progress: number | undefined;
  /** What the same script and input cost when no limit stopped them. */
  #wholeCost: number | undefined;
  #bound: Bound | undefined;
  #hasSchema = false;
  #decades = FEWEST_DECADES;
  #isDragging = false;

  constructor(onLimit: () => void, goTo: (place: Place) => void) {
    this.#goTo = goTo;
    const set = (limit: number | null): void => {
      this.#setLimit(limit === null ? null : Math.max(0, Math.min(Math.round(limit), MOST_LIMIT)));
      onLimit();
    };
    this.#slider.addEventListener("input", () => set(Number((10 ** this.#slider.valueAsNumber).toPrecision(3))));
    this.#slider.addEventListener("pointerdown", () => (this.#isDragging = true));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => {
        if (!this.#isDragging) return;
        this.#isDragging = false;
        this.#drawBar();
      });
    }
    this.#slider.addEventListener("keydown", (event) => {
      const now = this.#limit ?? 10 ** this.#decades;
      const up = event.shiftKey ? now + 1 : Math.max(now + 1, now * STEP);
      const down = event.shiftKey ? now - 1 : Math.min(now - 1, now / STEP);
      const limits: Record<string, number> = {
        ArrowRight: up,
        ArrowUp: up,
        ArrowLeft: down,
        ArrowDown: down,
        PageUp: Math.max(1, now * 10),
        PageDown: now / 10,
      };
      const limit = limits[event.key];
      if (limit === undefined) return;
      event.preventDefault();
      set(limit);
    });
    this.#field.addEventListener("change", () => {
      const limit = parseLimit(this.#field.value);
      if (limit !== undefined) set(limit);
      else {
        this.#field.ariaInvalid = "true";
        this.#describeLimit();
      }
    });
  }

  get limit(): number | null {
    return this.#limit;
  }

  open(limit: number | null): void {
    this.#decades = FEWEST_DECADES;
    this.#bound = this.#wholeCost = this.#progress = undefined;
    this.#run = {};
    this.#setLimit(limit);
    this.showProgress(undefined);
    this.showBound(undefined, false);
  }

  /** Notes that the script or its data has changed. */
  forgetWholeCost(): void {
    this.#wholeCost = undefined;
  }

  showProgress(cost: number | undefined): void {
    this.#progress = cost;
    this.#run = {};
    part("cost").textContent = cost === undefined ? "–" : figure(cost);
    part("cost-note").textContent = cost === undefined ? "Starting…" : "units so far, and still running.";
    this.#drawBar();
  }

  showRun(run: Run): void {
    const { failure, measures } = run;
    this.#run = run;
    this.#progress = undefined;
    const isStopped = failure?.kind === "cost" || failure?.kind === "cancelled";
    if (measures && !isStopped) this.#wholeCost = measures.cost;
    let note = "units, exactly, on every machine.";
    if (!measures) note = "There is no run to measure.";
    else if (isStopped)
      note = this.#wholeCost
        ? `units, of the ${figure(this.#wholeCost)} that the whole run takes.`
        : "units, until it was stopped.";
    else if (failure) note = "units, until it failed.";
    part("cost").textContent = measures ? figure(measures.cost) : "–";
    part("cost-note").textContent = note;
    this.#describeLimit();
    this.#drawBar();
  }

  showBound(bound: Bound | undefined, hasSchema: boolean): void {
    this.#bound = bound;
    this.#hasSchema = hasSchema;
    part("bound").textContent = bound?.kind === "found" ? figure(bound.units) : bound?.kind === "none" ? "none" : "–";
    show(part("bound-note"), ...this.#explainBound());
    this.#describeLimit();
    this.#drawBar();
  }

  #setLimit(limit: number | null): void {
    this.#limit = limit;
    this.#field.value = limit === null ? "none" : grouped(limit);
    this.#field.ariaInvalid = "false";
    this.#field.style.setProperty("--length", String(this.#field.value.length));
    this.#slider.ariaValueText = limit === null ? "no limit" : counted(limit, "unit");
    this.#describeLimit();
    this.#drawBar();
  }

  #link(place: Place): Child {
    return button({ class: "link" }, () => this.#goTo(place), `line ${grouped(place.line)}`);
  }

  #explainBound(): Child[] {
    const bound = this.#bound;
    if (!bound) return ["Working it out…"];
    if (bound.kind === "unknown") return [bound.reason];
    if (bound.kind === "found") {
      if (bound.isOfFailure) return ["Only the cost of failing: no input lets this script succeed."];
      return [`No input${this.#hasSchema ? " that fits the schema" : ""} can cost more. It is known before the run.`];
    }
    if (!bound.cause) return ["Nothing limits what this script can cost."];
    const { reason, line, column } = bound.cause;
    // What is said of the script as a whole is placed at its start.
    const see = line === 1 && column === 1 ? [] : [" See ", this.#link(bound.cause), "."];
    return ["Because ", html("bdi", {}, ...prose(reason)), ".", ...see];
  }

  #describeLimit(): void {
    const { failure } = this.#run;
    const limit = this.#limit;
    let note: Child[] = ["Drag the barrier left to see where the run would stop."];
    if (this.#field.ariaInvalid === "true")
      note = prose("Write a whole number up to `1000T`, such as `1200` or `50k`, or `none`.");
    else if (limit === null) note = ["Only the Stop button ends a runaway."];
    else if (failure?.kind === "cost")
      note = failure.line ? ["It stops the run on ", this.#link({ ...failure, line: failure.line }), "."] : ["It stops the run."];
    show(part("limit-note"), ...note);
  }

  #drawBar(): void {
    const cost = this.#progress ?? this.#run.measures?.cost ?? 0;
    const bound = this.#bound?.kind === "found" ? this.#bound.units : 0;
    if (!this.#isDragging) {
      const highest = Math.max(cost, bound, this.#limit ?? 0, 1);
      this.#decades = Math.max(this.#decades, Math.ceil(Math.log10(highest * 1.2)));
    }
    const decades = this.#decades;
    const along = (units: number): string => percent(Math.min(1, Math.log10(Math.max(1, units)) / decades));
    const isOpen = this.#bound?.kind === "none";
    part("bar-cost").style.width = along(cost);
    part("bar-whole").style.width = along(this.#wholeCost ?? 0);
    part("bar-bound").style.width = isOpen ? "100%" : along(bound);
    part("bar-bound").className = this.#bound?.kind ?? "unknown";
    const barrier = along(this.#limit ?? Infinity);
    part("bar-shut").style.left = barrier;
    part("bar-bound").style.setProperty("--label-end", parseFloat(barrier) > CROWDED_PERCENT ? barrier : "100%");
    part("bar").classList.toggle("unlimited", this.#limit === null);
    this.#slider.max = String(decades);
    if (!this.#isDragging) this.#slider.valueAsNumber = this.#limit === null ? decades : Math.log10(Math.max(1, this.#limit));

    const powers = Array.from({ length: decades + 1 }, (_, power) => power).filter(
      (power) => power % Math.ceil(decades / 7) === 0,
    );
    show(part("ticks"), ...powers.map((power) => html("span", { style: `left: ${along(10 ** power)}` }, compact(10 ** power))));
  }
}
