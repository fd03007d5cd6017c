// Making elements. A string always becomes a text node, so nothing that a user wrote is ever read as markup.

export type Child = Node | string | null | undefined | false;
type Attributes = Record<string, string | number>;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  show(element, ...children);
  return element;
}

export function html<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(attributes: Attributes, action: () => void, ...children: Child[]): HTMLButtonElement {
  const element = html("button", attributes, ...children);
  element.addEventListener("click", action);
  return element;
}

/** Replaces what an element holds. */
export function show(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

/** An element of `index.html`. */
export function part(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** A message, with what stands between backticks set as code. */
export function prose(text: string): Child[] {
  return text.split("`").map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));
}

/** Makes arrows move among elements that are one stop for the Tab key. `step` gives the element that a key leads to. */
export function rove(group: Element, step: (key: string, from: Element) => Element | null | undefined): void {
  group.addEventListener("keydown", (event) => {
    const next = step((event as KeyboardEvent).key, event.target as Element);
    if (!(next instanceof HTMLElement || next instanceof SVGElement)) return;
    event.preventDefault();
    next.focus();
  });
  group.addEventListener("focusin", (event) => {
    const target = event.target as Element;
    if (target === group) return;
    group.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    target.setAttribute("tabindex", "0");
  });
}

/** The same for all that match a selector, in the order of the page. */
export function roveInOrder(group: Element, selector: string): void {
  group.querySelectorAll(selector).forEach((item, index) => item.setAttribute("tabindex", index ? "-1" : "0"));
  rove(group, (key, from) => {
    const items = [...group.querySelectorAll(selector)];
    const at = items.indexOf(from);
    const places: Record<string, number> = {
      ArrowLeft: at - 1,
      ArrowUp: at - 1,
      ArrowRight: at + 1,
      ArrowDown: at + 1,
      Home: 0,
      End: items.length - 1,
    };
    return items[places[key] ?? -1];
  });
}

/** Brings a tab list to life. `onSelect` gets what follows `tab-` in the tab's id. */
export function tabs(list: HTMLElement, onSelect?: (name: string) => void): void {
  const all = [...list.querySelectorAll<HTMLElement>("[role=tab]")];
  const select = (chosen?: HTMLElement): void => {
    for (const tab of all) {
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      part(tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
    }
  };
  roveInOrder(list, "[role=tab]");
  select(all[0]);
  for (const tab of all) {
    const choose = (): void => {
      if (tab.ariaSelected === "true") return;
      select(tab);
      onSelect?.(tab.id.replace("tab-", ""));
    };
    tab.addEventListener("click", choose);
    tab.addEventListener("focus", choose);
  }
}
