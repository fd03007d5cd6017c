// The editors and the views of one workspace. It runs and analyses the script after each change, and shows what comes back.

import { part, tabs } from "./dom";
import { DataEditor } from "./editor/data";
import { ScriptEditor } from "./editor/script";
import { reasonOf } from "./text";
import { FlameGraph } from "./views/flame";
import { Hood } from "./views/hood";
import { Meter } from "./views/meter";
import { showResult, showRunning } from "./views/result";
import { analyser, runner } from "./workers";
import { Stopped } from "./workers/channel";
import type { Run } from "./workers/runner";
import type { Workspace } from "./workspace";

/** The pause in typing after which the script is run. */
const PAUSE_MS = 150;

/** A run that the worker gave no report of. */
function lost(error: unknown): Run {
  const [kind, message] = error instanceof Stopped ? ["cancelled", "the run was cancelled"] : ["worker", reasonOf(error)];
  return { failure: { kind, message, source: "script", help: null, line: null, column: null, trace: [] } };
}

export class Bench {
  readonly #script: ScriptEditor;
  readonly #input: DataEditor;
  readonly #schema: DataEditor;
  readonly #meter: Meter;
  readonly #hood: Hood;
  readonly #flames = new FlameGraph((place) => this.#script.pointAt(place));
  #runTimer: ReturnType<typeof setTimeout> | undefined;
  #analysisTimer: ReturnType<typeof setTimeout> | undefined;
  /** Whether the last run counted its caches, in place of explaining its values. */
  #hasSites = false;

  constructor(onChange: (what: "text" | "limit") => void) {
    const onEdit = (needsAnalysis: boolean) => (): void => {
      this.#meter.forgetWholeCost();
      this.#runSoon();
      if (needsAnalysis) this.#analyseSoon();
      onChange("text");
    };
    this.#input = new DataEditor("input", "Input", "JSON, which the script reads as input.", onEdit(false));
    this.#schema = new DataEditor(
      "schema",
      "Schema",
      "A JSON Schema for the input. With maxItems and maxLength, it gives loops a bound.",
      onEdit(true),
    );
    this.#script = new ScriptEditor(() => this.#schema.text, onEdit(true));
    this.#hood = new Hood(this.#script);
    const onLimit = (): void => {
      void this.#run(true);
      onChange("limit");
    };
    this.#meter = new Meter(onLimit, (place) => this.#script.goTo(place));

    tabs(part("data-tabs"));
    tabs(part("views"), (view) => {
      this.#hood.view = view;
      if (this.#hasSites !== (view === "caches")) void this.#run();
      void this.#hood.inspect();
    });
    part("run").addEventListener("click", () => this.#refresh());
    part("stop").addEventListener("click", () => this.#stop());
    addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) this.#refresh();
      if (key === "." && (ctrlKey || metaKey)) this.#stop();
    });
  }

  get workspace(): Workspace {
    return { script: this.#script.text, input: this.#input.text, schema: this.#schema.text, limit: this.#meter.limit };
  }

  open({ script, input, schema, limit }: Workspace): void {
    this.#script.open(script);
    this.#input.open(input);
    this.#schema.open(schema);
    this.#meter.open(limit);
    this.#hood.reset();
    this.#flames.show([], "It is drawn once the run has ended.");
    showRunning();
    this.#refresh();
  }

  focus(): void {
    this.#script.focus();
  }

  #refresh(): void {
    void this.#run();
    void this.#analyse();
  }

  #runSoon(): void {
    runner.forget("run");
    clearTimeout(this.#runTimer);
    this.#runTimer = setTimeout(() => void this.#run(), PAUSE_MS);
    this.#setRunning(true);
  }

  #analyseSoon(): void {
    for (const job of ["analyse", "graph", "bytecode"] as const) analyser.forget(job);
    clearTimeout(this.#analysisTimer);
    this.#analysisTimer = setTimeout(() => void this.#analyse(), PAUSE_MS);
    part("bound").ariaBusy = "true";
  }

  #stop(): void {
    if (this.#runTimer !== undefined) this.#showRun(lost(new Stopped()));
    clearTimeout(this.#runTimer);
    this.#runTimer = undefined;
    runner.stop();
  }

  #setRunning(isRunning: boolean): void {
    part("stop").ariaDisabled = String(!isRunning);
    part("result").ariaBusy = String(isRunning);
  }

  async #run(revealsStop = false): Promise<void> {
    clearTimeout(this.#runTimer);
    this.#runTimer = undefined;
    this.#setRunning(true);
    this.#hasSites = this.#hood.view === "caches";
    let isLong = false;
    const onProgress = (cost: number): void => {
      this.#meter.showProgress(cost);
      if (isLong) return;
      isLong = true;
      this.#script.showRun({});
      this.#flames.show([], "It is drawn once the run has ended.");
      showRunning();
    };
    const run = await runner.ask("run", { ...this.workspace, sites: this.#hasSites }, onProgress).catch(lost);
    if (!run) return;
    this.#showRun(run);
    const { failure } = run;
    if (revealsStop && failure?.kind === "cost" && failure.line) this.#script.reveal({ line: failure.line });
  }

  #showRun(run: Run): void {
    const { failure, measures } = run;
    this.#script.showRun(run);
    this.#input.showFailure(failure?.source === "input" ? failure : undefined);
    this.#schema.showFailure(failure?.source === "schema" ? failure : undefined);
    this.#meter.showRun(run);
    this.#flames.show(measures?.flames ?? []);
    if (this.#hasSites) this.#hood.showCaches(measures?.caches);
    showResult(run, (source, line, column) => {
      if (source === "script") this.#script.goTo({ line, column });
      else (source === "input" ? this.#input : this.#schema).goTo(line, column);
    });
    this.#setRunning(false);
  }

  async #analyse(): Promise<void> {
    clearTimeout(this.#analysisTimer);
    part("bound").ariaBusy = "true";
    const { script, schema } = this.workspace;
    const asked = analyser.ask("analyse", { script, schema });
    void this.#hood.inspect();
    try {
      const findings = await asked;
      if (!findings) return;
      this.#script.showFindings(findings);
      this.#schema.showWarnings(findings.schemaWarnings);
      this.#meter.showBound(findings.bound, schema.trim() !== "");
    } catch (error) {
      this.#script.showFindings(undefined);
      this.#meter.showBound({ kind: "unknown", reason: reasonOf(error) }, false);
    }
    part("bound").ariaBusy = "false";
  }
}
