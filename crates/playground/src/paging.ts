// Whatever may be very long is drawn a page at a time.

/** A menu names only so many pages to either side. */
const NEAR = 100;

export interface Paging {
  readonly page: number;
  readonly count: number;
  /** The first and last pages and those near this one, with their titles. */
  readonly menu: readonly (readonly [number, string])[];
}

/** The nearest page that exists. */
export function turnTo(wanted: number, count: number, title: (page: number) => string): Paging {
  const page = Math.max(0, Math.min(wanted, count - 1));
  const near = Array.from({ length: 2 * NEAR + 1 }, (_, index) => page - NEAR + index);
  const pages = [...new Set([0, ...near, count - 1])].filter((each) => each >= 0 && each < count);
  return { page, count, menu: pages.map((each) => [each, title(each)]) };
}
