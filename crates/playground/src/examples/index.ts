// The examples, in the order in which they teach. `test/examples.test.js` does what each lesson says.

import discount from "../../../../examples/discount.toll?raw";
import latency from "../../../../examples/latency.toll?raw";
import order from "../../../../examples/order.json?raw";
import orderSchema from "../../../../examples/order.schema.yaml";
import requests from "../../../../examples/requests.json?raw";
import cells from "../../../../examples/sheet.json?raw";
import sheet from "../../../../examples/sheet.toll?raw";
import type { Workspace } from "../workspace";
import bound from "./bound.toll?raw";
import budget from "./budget.toll?raw";
import caches from "./caches.toll?raw";
import mistake from "./mistake.toll?raw";
import runaway from "./runaway.toll?raw";
import thunk from "./thunk.toll?raw";

export interface Example {
  /** Drafts store this. */
  readonly id: string;
  readonly title: string;
  readonly lesson: string;
  readonly workspace: Workspace;
}

/** JSON in which an object with no other inside it stays on one line. */
const json = (data: unknown): string =>
  JSON.stringify(data, null, 2).replace(/\{\n[^{}]*\n *\}|\[\n[^[\]{}]*\]/g, (flat) =>
    flat.replace(/,\n */g, ", ").replace(/\n */g, ""),
  );

/** A script of the repository, less the comment on how to run it from a shell. */
const withoutCommand = (script: string): string => script.replace(/^\/\/ +tollgate run .*\r?\n/m, "");

const record = (properties: object): object => ({ type: "object", required: Object.keys(properties), properties });
const upTo = (maximum: number): object => ({ type: "integer", minimum: 0, maximum });

/** The command gives this schema its sizes by flags. Here they are written into it. */
const sizedOrder = json(
  JSON.parse(JSON.stringify(orderSchema), (_, value: { type?: unknown; pattern?: unknown } | null) => {
    if (value?.type === "array") return { type: "array", maxItems: 50, ...value };
    return value?.type === "string" && !value.pattern ? { ...value, maxLength: 32 } : value;
  }),
);

export const EXAMPLES: readonly [Example, ...Example[]] = [
  {
    id: "discount",
    title: "Discount rule",
    lesson:
      'Every operation has a price, and the margin shows what each line cost. Make the input’s tier `"gold"`, and the `lazy` line is no longer paid for.',
    workspace: { script: withoutCommand(discount), input: order, schema: sizedOrder, limit: 50_000 },
  },
  {
    id: "bound",
    title: "Bound",
    lesson:
      "The schema limits the input, so the worst cost is known before any run. Raise its `maxItems` from 20 to 200, and the bound grows a hundredfold. Delete it, and there is none.",
    workspace: {
      script: bound,
      input: json({
        meetings: [
          { id: 1, start: 9, end: 11 },
          { id: 2, start: 10, end: 12 },
          { id: 3, start: 13, end: 14 },
        ],
      }),
      schema: json(
        record({ meetings: { type: "array", maxItems: 20, items: record({ id: upTo(9999), start: upTo(24), end: upTo(24) }) } }),
      ),
      limit: 100_000,
    },
  },
  {
    id: "thunk",
    title: "Thunk",
    lesson: "`risk` is used twice here and worked out once. Lower the input’s amount to 50, and it is never worked out at all.",
    workspace: { script: thunk, input: json({ amount: 250 }), schema: json(record({ amount: upTo(1_000_000) })), limit: 100_000 },
  },
  {
    id: "budget",
    title: "Budget",
    lesson: "A budget gives a bound even to a loop that may never end. Raise it from 500 to 5000, and every number finishes.",
    workspace: { script: budget, input: "", schema: "", limit: 100_000 },
  },
  {
    id: "runaway",
    title: "Runaway loop",
    lesson:
      "This loop never ends, so the limit ends it, at the same place every time. Type `none` as the limit and stop it yourself, or make the payment 200.",
    workspace: {
      script: runaway,
      input: json({ payment: 100 }),
      schema: json(record({ payment: upTo(10_000) })),
      limit: 1_000_000,
    },
  },
  {
    id: "mistake",
    title: "Caught mistake",
    lesson: "The schema lists the tiers, so a misspelt one is found without a run. Press “1 warning” and take the fix.",
    workspace: { script: mistake, input: order.replace("silver", "gold"), schema: sizedOrder, limit: 50_000 },
  },
  {
    id: "latency",
    title: "Log report",
    lesson: "Regular expressions, sorting and printing are metered too. The margin shows which line to make cheaper first.",
    workspace: { script: withoutCommand(latency), input: requests, schema: "", limit: 100_000 },
  },
  {
    id: "sheet",
    title: "Spreadsheet",
    lesson: "A parser and an evaluator, with a thunk for each cell. Choose a call in the flame graph to zoom in on it.",
    workspace: { script: withoutCommand(sheet), input: cells, schema: "", limit: 200_000 },
  },
  {
    id: "caches",
    title: "Inline caches",
    lesson: "Open Caches, under the hood. The three reads of `grams` end in three different states, and all cost the same.",
    workspace: { script: caches, input: "", schema: "", limit: 100_000 },
  },
];
