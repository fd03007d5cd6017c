// What the browser keeps between visits.
//
// Each draft has a key of its own in `localStorage`, and only the tab that began it writes to it. A tab that opens some other
// draft, an example or a link begins a new draft at its first edit. So no tab can overwrite the work of another.
// `sessionStorage` holds what the tab shows, for a reload. Entries of a version that is not known are left alone.

import { toWorkspace, type Workspace } from "../workspace";

const DRAFT_PREFIX = "tollgate.draft.";
const TAB_KEY = "tollgate.tab";

/** A workspace, and where it came from. */
export interface Sheet extends Workspace {
  /** The id of the example that it began as. */
  readonly example: string | null;
}

export interface Draft extends Sheet {
  readonly id: string;
  /** Milliseconds since 1970. */
  readonly saved: number;
}

/** A browser may refuse storage altogether, and an entry may be damaged. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function read(storage: () => Storage, key: string): { sheet: Sheet; fields: Record<string, unknown> } | undefined {
  const fields = attempt(() => JSON.parse(storage().getItem(key) ?? "") as Record<string, unknown> | null);
  const workspace = fields?.version === 1 && toWorkspace(fields);
  if (!workspace) return undefined;
  return { sheet: { ...workspace, example: typeof fields.example === "string" ? fields.example : null }, fields };
}

function write(storage: () => Storage, key: string, { script, input, schema, limit, example }: Sheet, more: object): boolean {
  const text = JSON.stringify({ version: 1, script, input, schema, limit, example, ...more });
  try {
    storage().setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

export class Drafts {
  /** The draft that this tab's edits go to. */
  #current: string | null = null;
  readonly #own = new Set<string>();
  /** Those that the browser had no room for. They last as long as the page. */
  readonly #unsaved = new Map<string, Draft>();

  get hasUnsaved(): boolean {
    return this.#unsaved.size > 0;
  }

  /** Whether what the tab shows is a draft of its own. */
  get isEditing(): boolean {
    return this.#current !== null;
  }

  /** Newest first. */
  list(): Draft[] {
    const drafts = new Map<string, Draft>();
    for (const key of attempt(() => Object.keys(localStorage)) ?? []) {
      const entry = key.startsWith(DRAFT_PREFIX) && read(() => localStorage, key);
      const id = key.slice(DRAFT_PREFIX.length);
      if (entry) drafts.set(id, { ...entry.sheet, id, saved: Number(entry.fields.saved) || 0 });
    }
    return [...new Map([...drafts, ...this.#unsaved]).values()].sort((a, b) => b.saved - a.saved);
  }

  /** What this tab last showed, or else the newest draft. */
  resume(): (Sheet & { id?: string }) | undefined {
    const tab = read(() => sessionStorage, TAB_KEY);
    if (!tab) return this.list()[0];
    // A duplicated tab gets a copy of the first one's `sessionStorage`, and must not take its draft too.
    const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    const id = tab.fields.draft;
    if (navigation?.type !== "reload" || typeof id !== "string") return tab.sheet;
    this.#own.add(id);
    return { ...tab.sheet, id };
  }

  /** Notes that the tab has turned to another sheet, which is a draft if it has an id. */
  turnTo(sheet: Sheet & { id?: string }): void {
    this.#current = sheet.id !== undefined && this.#own.has(sheet.id) ? sheet.id : null;
    this.remember(sheet);
  }

  /** Keeps a sheet for a reload only. */
  remember(sheet: Sheet): void {
    if (write(() => sessionStorage, TAB_KEY, sheet, { draft: this.#current })) return;
    // An older state must not come back in place of the newer draft.
    attempt(() => sessionStorage.removeItem(TAB_KEY));
  }

  /** Keeps a sheet as this tab's draft, and says whether the browser took it. */
  save(sheet: Sheet): boolean {
    const id = (this.#current ??= crypto.getRandomValues(new Uint32Array(2)).join("-"));
    this.#own.add(id);
    this.remember(sheet);
    const saved = Date.now();
    const isKept = write(() => localStorage, DRAFT_PREFIX + id, sheet, { saved });
    if (isKept) this.#unsaved.delete(id);
    else this.#unsaved.set(id, { ...sheet, id, saved });
    return isKept;
  }

  delete(id: string): void {
    this.#unsaved.delete(id);
    attempt(() => localStorage.removeItem(DRAFT_PREFIX + id));
  }
}
