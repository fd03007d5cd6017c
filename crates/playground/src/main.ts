// Decides what is on the bench: a link, a draft or an example. Whatever was there before is kept first.

import { Bench } from "./bench";
import { button, part, prose, show } from "./dom";
import { EXAMPLES } from "./examples";
import { Drafts, type Sheet } from "./keeping/drafts";
import { fromFragment } from "./keeping/link";
import { reasonOf } from "./text";
import { share, showDrafts } from "./views/dialogs";
import { notify } from "./views/notice";

const SAVE_MS = 300;
const BLANK: Sheet = { script: "", input: "", schema: "", limit: 1_000_000, example: null };
const UNSAVED =
  "This browser has no room for your draft, or keeps nothing. Delete old drafts, or copy your work before you leave.";

const drafts = new Drafts();
let example: string | null = null;
/** What has changed since the last save. */
const changes = new Set<"text" | "limit">();
let saveTimer: ReturnType<typeof setTimeout> | undefined;

const bench = new Bench((what) => {
  changes.add(what);
  saveTimer ??= setTimeout(save, SAVE_MS);
});

/** The address must not name a link once the page shows something else, or a reload would bring the link back. */
function leaveLink(): void {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}

function save(): void {
  clearTimeout(saveTimer);
  saveTimer = undefined;
  if (changes.size === 0) return;
  const sheet = { ...bench.workspace, example };
  // Trying limits on an example is not yet a draft.
  if (!changes.has("text") && !drafts.isEditing) drafts.remember(sheet);
  else if (!drafts.save(sheet)) notify(UNSAVED);
  changes.clear();
  leaveLink();
}

function open(sheet: Sheet & { id?: string }, title = "Script"): void {
  save();
  example = sheet.example;
  drafts.turnTo(sheet);
  bench.open(sheet);
  const source = EXAMPLES.find(({ id }) => id === example);
  part("title").textContent = source?.title ?? title;
  part("lesson").hidden = !source;
  show(part("lesson"), ...prose(source?.lesson ?? ""));
  for (const chip of part("examples").querySelectorAll("button")) chip.ariaCurrent = String(chip.value === example);
}

function choose(sheet: Sheet): void {
  notify();
  open(sheet);
  leaveLink();
}

/** Says whether the address has a link that opens. */
async function openLink(): Promise<boolean> {
  const { href, hash } = location;
  if (!hash) return false;
  save();
  try {
    const workspace = await fromFragment(hash.slice(1));
    notify();
    open({ ...workspace, example: null }, "A shared script");
    history.replaceState(null, "", href);
    return true;
  } catch (error) {
    notify(`${reasonOf(error)} It was not opened.`);
    leaveLink();
    return false;
  }
}

show(
  part("examples"),
  ...EXAMPLES.map(({ id, title, workspace }) => button({ value: id }, () => choose({ ...workspace, example: id }), title)),
);
part("new").addEventListener("click", () => {
  choose(BLANK);
  bench.focus();
});
part("show-tour").addEventListener("click", () => (part("tour") as HTMLDialogElement).showModal());
part("share").addEventListener("click", () => void share(bench.workspace));
part("show-drafts").addEventListener("click", () => {
  save();
  showDrafts(drafts, choose);
});
addEventListener("hashchange", () => void openLink());
addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save);
addEventListener("beforeunload", (event) => {
  save();
  if (drafts.hasUnsaved) event.preventDefault();
});

void openLink().then((isOpen) => {
  if (!isOpen) open(drafts.resume() ?? { ...EXAMPLES[0].workspace, example: EXAMPLES[0].id });
});
