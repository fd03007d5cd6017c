// The views under the hood. Each is worked out only while it is shown.

import { html, type Child } from "../dom";
import type { ScriptEditor } from "../editor/script";
import { turnTo } from "../paging";
import { counted, grouped, reasonOf } from "../text";
import { analyser } from "../workers";
import type { Listing } from "../workers/listing";
import type { Measures } from "../workers/runner";
import { showGraph } from "./graph";
import { Panel, placedRow, table, type PointAt } from "./panel";

const SITES_PER_PAGE = 200;
const UNCOMPILED = "The script does not compile.";

export class Hood {
  /** The name of the tab that is chosen. */
  view = "run";
  readonly #editor: ScriptEditor;
  readonly #pointAt: PointAt = (place) => this.#editor.pointAt(place);
  #sites: Measures["caches"];

  readonly #graph = new Panel(
    "graph",
    "The priced graph. Each block has a fixed price, and the compiler’s guess at how often it runs in one call. Each branch has its odds.",
    () => void this.inspect(),
  );
  readonly #bytecode = new Panel(
    "bytecode",
    "What the machine runs. One instruction may pay for several operations, so some have no price.",
    () => void this.inspect(),
  );
  readonly #caches = new Panel(
    "caches",
    "An inline cache remembers the shapes that one place has met in this run: one is monomorphic, up to four polymorphic, more megamorphic. That changes speed, never price.",
    () => this.showCaches(this.#sites),
  );

  constructor(editor: ScriptEditor) {
    this.#editor = editor;
  }

  /** Starts over, for another script. */
  reset(): void {
    for (const panel of [this.#graph, this.#bytecode, this.#caches]) {
      panel.page = 0;
      panel.say("Working it out…");
    }
  }

  /** Brings the graph or the bytecode up to date, if one is shown. */
  async inspect(): Promise<void> {
    if (this.view !== "graph" && this.view !== "bytecode") return;
    const panel = this.view === "graph" ? this.#graph : this.#bytecode;
    const question = { script: this.#editor.text, page: panel.page };
    try {
      const answer = await analyser.ask(this.view, question);
      if (answer === null) panel.say(UNCOMPILED);
      else if (answer && "boxes" in answer) showGraph(panel, answer, this.#pointAt);
      else if (answer) this.#showBytecode(answer);
    } catch (error) {
      panel.say(reasonOf(error));
    }
  }

  #showBytecode({ paging, rows }: Listing): void {
    const drawn = rows.map((row) => {
      if ("heading" in row) return html("tr", {}, html("th", { colspan: 5, scope: "colgroup" }, row.heading));
      return placedRow(row, this.#pointAt, (link) => [row.address, link, row.price, row.name, row.operands]);
    });
    this.#bytecode.show(paging, table(["Address", "Line", "Price", "Instruction", "Operands"], drawn));
  }

  showCaches(caches: Measures["caches"]): void {
    this.#sites = caches;
    if (!caches) {
      this.#caches.say("There is no run to show the caches of.");
      return;
    }
    const { sites, count, needless } = caches;
    const paging = turnTo(
      this.#caches.page,
      Math.ceil(sites.length / SITES_PER_PAGE),
      (page) => `From line ${grouped(sites[page * SITES_PER_PAGE]?.line ?? 1)}`,
    );
    const rows = sites.slice(paging.page * SITES_PER_PAGE, (paging.page + 1) * SITES_PER_PAGE).map((site) => {
      const [before, word, after] = this.#editor.quote(site);
      const code = html("span", {}, before, html("mark", {}, word), after);
      const state = html("span", { class: `state ${site.state}` }, site.state);
      return placedRow(site, this.#pointAt, (link) => [link, code, site.kind, state, grouped(site.hits), grouped(site.misses)]);
    });
    const remarks: Child[] = [
      count === 0 && "This script uses no cache. ",
      count > sites.length && `These are the first ${grouped(sites.length)} of ${grouped(count)}. `,
      needless > 0 && `Left out: ${counted(needless, "place")} that needed no cache, such as arithmetic on ints.`,
    ];
    const list = count > 0 && table(["Place", "Code", "Kind", "State", "Hits", "Misses"], rows);
    this.#caches.show(paging, html("div", {}, list, html("p", { class: "hint" }, ...remarks)));
  }
}
