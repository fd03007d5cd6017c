// Numbers, errors and long texts as the page shows them.

const GROUPED = new Intl.NumberFormat("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const grouped = (number: number): string => GROUPED.format(number);
export const compact = (number: number): string =>
  number < 1e15 ? COMPACT.format(number).replace("K", "k").replace("B", "G") : number.toExponential(0).replace("+", "");
export const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;
export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** At most so many UTF-16 units of a text, and never half of a character. */
export function cut(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…`;
}
