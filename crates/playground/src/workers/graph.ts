// Lays out a function's priced graph. A long function is drawn a run of blocks at a time, and an edge that leaves the page ends
// at a signpost to the page of its target.

import { Graph, layout } from "@dagrejs/dagre";
import type { Inspection } from "tollgate/tools";
import { turnTo, type Paging } from "../paging";
import { cut, grouped, percent } from "../text";

const BLOCKS_PER_PAGE = 60;
const MOST_OPERATIONS = 12;
/** In pixels, for the type that the page draws in. */
const CHARACTER_WIDTH = 6.6;
const ROW_HEIGHT = 16;

interface Point {
  readonly x: number;
  readonly y: number;
}

interface Operation {
  readonly line: number;
  readonly price: string;
  readonly text: string;
}

/** A block or a signpost, placed by its centre. */
export interface Box extends Point {
  readonly width: number;
  readonly height: number;
  readonly title: string;
  readonly operations: readonly Operation[];
  /** Its frequency times its price, as a share of the highest in the function. */
  readonly heat: number;
  /** Where a signpost leads. */
  readonly page?: number;
}

export interface Arrow extends Partial<Point> {
  readonly points: readonly Point[];
  readonly probability: number;
  readonly text: string;
}

export interface Drawing {
  readonly paging: Paging;
  readonly width: number;
  readonly height: number;
  readonly rowHeight: number;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

function readOperations(block: string): Operation[] {
  const rows = block.split("\n").flatMap((row) => {
    const [, line, price = "", text] = /^ +(\d+) +(?:([\d,]+) +)?(\S.*)$/s.exec(row) ?? [];
    return text ? [{ line: Number(line), price, text: cut(text, 36) }] : [];
  });
  if (rows.length <= MOST_OPERATIONS) return rows;
  const skipped = { line: 0, price: "", text: `… ${grouped(rows.length - MOST_OPERATIONS + 1)} more` };
  return [...rows.slice(0, MOST_OPERATIONS - 2), skipped, ...rows.slice(-1)];
}

function sized(title: string, operations: Operation[], more: Pick<Box, "heat" | "page">): Box {
  const characters = Math.max(title.length, ...operations.map(({ text }) => text.length + 4));
  const height = (operations.length + 1) * ROW_HEIGHT + (operations.length ? 14 : 6);
  return { x: 0, y: 0, width: characters * CHARACTER_WIDTH + 18, height, title, operations, ...more };
}

export function drawGraph({ ir, graphs }: Inspection, wanted: number): Drawing {
  const listings = ir.split(/\n\n(?=\S)/);
  const pages = graphs.flatMap(({ name, blocks }, index) =>
    Array.from({ length: Math.ceil(blocks.length / BLOCKS_PER_PAGE) }, (_, nth) => ({
      name,
      blocks,
      index,
      first: nth * BLOCKS_PER_PAGE,
    })),
  );
  const paging = turnTo(wanted, pages.length, (page) => {
    const { name = "", blocks = [], index = 0, first = 0 } = pages[page] ?? {};
    const line = /:(\d+)\n/.exec(listings[index] ?? "")?.[1] ?? "1";
    const range = `, b${first} to b${Math.min(first + BLOCKS_PER_PAGE, blocks.length) - 1}`;
    return cut(name, 40) + (index ? `, line ${line}` : "") + (blocks.length > BLOCKS_PER_PAGE ? range : "");
  });
  const { blocks = [], index = 0, first = 0 } = pages[paging.page] ?? {};
  const texts = listings[index]?.split(/^ +b\d+: .*$/m).slice(1) ?? [];
  const dearest = blocks.reduce((most, { frequency, price }) => Math.max(most, frequency * price), Number.MIN_VALUE);

  const graph = new Graph({ multigraph: true });
  const extent = { nodesep: 20, ranksep: 34, marginx: 14, marginy: 14, width: 0, height: 0 };
  graph.setGraph(extent);
  const boxes: Box[] = [];
  const arrows: Arrow[] = [];
  const add = (id: number, box: Box): void => {
    boxes.push(box);
    graph.setNode(String(id), box);
  };
  const shown = blocks.slice(first, first + BLOCKS_PER_PAGE);
  shown.forEach(({ frequency, price }, nth) => {
    const title = `b${first + nth} · runs ${frequency < 1e9 && frequency >= 0.001 ? grouped(Number(frequency.toPrecision(3))) : Number(frequency.toPrecision(2))}× · price ${grouped(price)}`;
    add(first + nth, sized(title, readOperations(texts[first + nth] ?? ""), { heat: (frequency * price) / dearest }));
  });
  shown.forEach(({ edges }, nth) => {
    for (const { to, probability } of edges) {
      const page = paging.page + Math.floor((to - first) / BLOCKS_PER_PAGE);
      if (!graph.hasNode(String(to))) add(to, sized(`go to b${to}`, [], { heat: 0, page }));
      const text = edges.length > 1 ? percent(probability) : "";
      const arrow = { points: [], probability, text, width: text.length * CHARACTER_WIDTH, height: 12, labelpos: "c" };
      graph.setEdge(String(first + nth), String(to), arrow, String(arrows.push(arrow)));
    }
  });
  layout(graph);
  return { paging, width: extent.width, height: extent.height, rowHeight: ROW_HEIGHT, boxes, arrows };
}
