// The script's editor, and below it all that is known of the line at the cursor.

import { setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView, highlightActiveLineGutter, keymap, placeholder } from "@codemirror/view";
import { button, html, part, prose, show } from "../dom";
import { counted, cut, grouped, percent, reasonOf } from "../text";
import { notify, retract } from "../views/notice";
import { assistant } from "../workers";
import type { Findings } from "../workers/analyser";
import type { Run } from "../workers/runner";
import { basics, positionOf, rangeAt, type Place } from "./basics";
import { costAt, heat, setHeat } from "./heat";
import { language, toDiagnostic } from "./language";
import { layer } from "./layer";
import { remarkOnProblems, remarkOnRun, remarks } from "./remarks";

const UNPARSED = "A script can be formatted only once it parses.";

/** The place that another view has pointed at. */
const pointer = layer();

export class ScriptEditor {
  readonly #view = new EditorView({ parent: part("script") });
  readonly #extensions: Extension;
  #run: Run = {};
  #findings: Findings | undefined;
  #diagnostics: readonly Diagnostic[] = [];

  constructor(schema: () => string, onEdit: () => void) {
    const format = (): boolean => {
      this.#format().catch((error: unknown) => notify(`The script was not formatted. ${reasonOf(error)}`));
      return true;
    };
    this.#extensions = [
      heat,
      language(schema),
      keymap.of([{ key: "Shift-Alt-f", run: format }]),
      basics("Script", onEdit),
      remarks,
      pointer.field,
      highlightActiveLineGutter(),
      placeholder("Write a script. Its result is its last expression."),
      EditorView.domEventHandlers({ focus: (_, view) => void setTimeout(() => view.dispatch({ effects: pointer.set([]) })) }),
      EditorView.updateListener.of(({ selectionSet, docChanged }) => {
        if (docChanged) retract(UNPARSED);
        if (selectionSet) this.#describeLine();
      }),
    ];
    part("format").addEventListener("click", format);
    part("problems").addEventListener("click", () => this.#nextProblem());
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  open(text: string): void {
    this.#view.setState(EditorState.create({ doc: text, extensions: this.#extensions }));
    this.#view.scrollDOM.scrollTop = 0;
    this.showRun({});
    this.showFindings(undefined);
  }

  /** The run must be of the text as it is now. */
  showRun(run: Run): void {
    this.#run = run;
    this.#view.dispatch({ effects: [setHeat.of(run.measures?.lineCosts), remarkOnRun(this.#view.state.doc, run)] });
    this.#describeLine();
  }

  /** The findings must be of the text as it is now. */
  showFindings(findings: Findings | undefined): void {
    this.#findings = findings;
    const view = this.#view;
    const problems = findings?.problems ?? [];
    this.#diagnostics = problems.map((problem) => toDiagnostic(problem, view)).sort((a, b) => a.from - b.from);
    view.dispatch(setDiagnostics(view.state, this.#diagnostics), { effects: remarkOnProblems(view.state.doc, problems) });
    const severity = problems[0]?.severity ?? "error";
    Object.assign(part("problems"), {
      hidden: problems.length === 0,
      className: severity,
      textContent: counted(findings?.problemCount ?? 0, severity),
    });
    this.#describeLine();
  }

  /** Shows a place and puts the cursor there. The focus stays where it is. */
  pointAt(place: Place): void {
    const { doc } = this.#view.state;
    const { from, to } = rangeAt(doc, place);
    const marks = [Decoration.line({ class: "pointed-line" }).range(doc.lineAt(from).from)];
    if (place.column && to > from) marks.push(Decoration.mark({ class: "pointed-at" }).range(from, to));
    this.#view.dispatch({
      selection: { anchor: from },
      effects: [pointer.set(marks), EditorView.scrollIntoView(from, { yMargin: 40 })],
    });
  }

  goTo(place: Place): void {
    this.pointAt(place);
    this.focus();
  }

  focus(): void {
    this.#view.focus();
  }

  /** Scrolls the editor to a place, and leaves the page and the cursor alone. */
  reveal(place: Place): void {
    const { scrollDOM, state } = this.#view;
    const { top, bottom } = this.#view.lineBlockAt(positionOf(state.doc, place));
    if (top < scrollDOM.scrollTop || bottom + 16 > scrollDOM.scrollTop + scrollDOM.clientHeight)
      scrollDOM.scrollTop = top - scrollDOM.clientHeight / 2;
  }

  /** A little of the script: before a place, its word, and after. */
  quote(place: Place): [string, string, string] {
    const { doc } = this.#view.state;
    const { from, to } = rangeAt(doc, place);
    const line = doc.lineAt(from);
    const before = doc.sliceString(Math.max(line.from, from - 14), from).replace(/^[\udc00-\udfff]/, "");
    return [
      (from - 14 > line.from ? "…" : "") + before.trimStart(),
      doc.sliceString(from, to),
      cut(doc.sliceString(to, Math.min(line.to, to + 9)), 8),
    ];
  }

  async #format(): Promise<void> {
    const { doc } = this.#view.state;
    const edits = await assistant.ask("format", doc.toString());
    if (edits === null) notify(UNPARSED);
    else if (edits && this.#view.state.doc === doc)
      this.#view.dispatch({ changes: edits.map(({ from, to, text }) => ({ from, to, insert: text })) });
  }

  /** Goes to the problem after the cursor, and offers its fix if it has one. */
  #nextProblem(): void {
    const { selection, doc } = this.#view.state;
    const next = this.#diagnostics.find(({ from }) => from > selection.main.head) ?? this.#diagnostics[0];
    if (!next || next.from > doc.length) return;
    this.#view.dispatch({ selection: { anchor: next.from }, scrollIntoView: true });
    (part("line").querySelector("button") ?? this.#view).focus();
  }

  #describeProblem({ from, to, severity, renderMessage, actions = [] }: Diagnostic): HTMLElement {
    const fixes = actions.map((action) => button({ class: "primary" }, () => action.apply(this.#view, from, to), action.name));
    return html("p", { class: `problem ${severity}` }, renderMessage?.(this.#view), ...fixes);
  }

  #describeLine(): void {
    const { state } = this.#view;
    const line = state.doc.lineAt(state.selection.main.head);
    const { measures } = this.#run;
    const cost = costAt(state, line.from);
    const bound = this.#findings?.lineBounds.get(line.from);
    const problems = this.#diagnostics.filter(({ from }) => from >= line.from && from <= line.to);
    const notes = measures?.notes.get(line.number) ?? [];
    const cause = this.#findings?.bound.kind === "none" && this.#findings.bound.cause;
    const facts = [
      measures &&
        (cost ? `cost ${grouped(cost)}, which is ${percent(cost / measures.cost)} of the run` : "cost nothing in this run"),
      // A profile counts the price of an error where it is raised, and a bound where it is caught or the run ends.
      bound !== undefined &&
        cost <= (bound ?? Infinity) &&
        (bound === null ? "has no bound" : `can cost at most ${grouped(bound)}`),
    ];
    const focused = [...part("line").querySelectorAll("button")].findIndex((each) => each === document.activeElement);
    show(
      part("line"),
      html("p", {}, html("b", {}, `Line ${grouped(line.number)}`), " ", facts.filter(Boolean).join(" · ")),
      ...problems.map((problem) => this.#describeProblem(problem)),
      cause && cause.line === line.number && html("p", {}, "For a bound, ", ...prose(cause.help), "."),
      ...notes.map(({ full }) => html("pre", {}, full)),
      problems.length + notes.length === 0 &&
        html(
          "p",
          { class: "hint" },
          "Put the cursor on a line to see its values. ",
          html("span", { class: "keys" }, "F1 explains a name, and Ctrl+Space completes one."),
        ),
    );
    if (focused >= 0) (part("line").querySelectorAll("button")[focused] ?? part("line")).focus();
  }
}
