// The list of drafts, and the link to share.

import { button, html, part, show } from "../dom";
import type { Draft, Drafts } from "../keeping/drafts";
import { toFragment } from "../keeping/link";
import { counted, cut, reasonOf } from "../text";
import type { Workspace } from "../workspace";
import { notify } from "./notice";

export function showDrafts(drafts: Drafts, open: (draft: Draft) => void): void {
  const dialog = part("drafts") as HTMLDialogElement;
  const items = drafts.list().map((draft) => {
    const title = cut(draft.script.trimStart().split("\n", 1)[0] ?? "", 70) || "An empty script";
    const when = new Date(draft.saved).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
    const choose = (): void => {
      dialog.close();
      open(draft);
    };
    const remove = (): void => {
      if (!confirm(`Delete this draft for good?\n\n${title}`)) return;
      drafts.delete(draft.id);
      showDrafts(drafts, open);
      dialog.querySelector("button")?.focus();
    };
    return html(
      "li",
      {},
      button(
        { class: "draft" },
        choose,
        html("code", {}, title),
        html("small", {}, `${when} · ${counted(draft.script.length, "character")}`),
      ),
      button({ "aria-label": `Delete the draft of ${when}` }, remove, "Delete"),
    );
  });
  show(part("draft-list"), ...items, items.length === 0 && html("li", { class: "hint" }, "There are none yet."));
  if (!dialog.open) dialog.showModal();
}

export async function share(workspace: Workspace): Promise<void> {
  const address = new URL(location.href);
  try {
    address.hash = await toFragment(workspace);
  } catch (error) {
    notify(reasonOf(error));
    return;
  }
  const field = part("link") as HTMLInputElement;
  field.value = address.href;
  part("link-note").textContent = "";
  (part("sharing") as HTMLDialogElement).showModal();
  field.focus();
  field.select();
  try {
    await navigator.clipboard.writeText(address.href);
    part("link-note").textContent = "It is on your clipboard.";
  } catch {
    part("link-note").textContent = "Copy it from here.";
  }
}
