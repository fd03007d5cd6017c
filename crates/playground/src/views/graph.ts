// Draws the priced graph that the analyser has laid out.

import { svg } from "../dom";
import type { Arrow, Box, Drawing } from "../workers/graph";
import type { Panel, PointAt } from "./panel";

/** How far a wide graph is shrunk to fit before it scrolls. */
const SMALLEST_SCALE = 0.8;

function drawArrow({ points, probability, text, x = 0, y = 0 }: Arrow): SVGElement {
  // Each bend is rounded off between the middles of its two stretches.
  const path = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index ? "L" : "M"}${point.x},${point.y}`;
    return `Q${point.x},${point.y} ${(point.x + next.x) / 2},${(point.y + next.y) / 2}`;
  });
  const line = svg("path", { d: path.join(""), "stroke-width": 0.8 + 1.4 * probability, "marker-end": "url(#arrowhead)" });
  return svg("g", { class: "arrow" }, line, text && svg("text", { x, y: y + 4 }, text));
}

function drawBox(
  { x, y, width, height, title, operations, heat, page }: Box,
  rowHeight: number,
  panel: Panel,
  pointAt: PointAt,
): SVGElement {
  const rows = operations.flatMap(({ price, text }, index) => {
    const baseline = (index + 2) * rowHeight + 4;
    return [svg("text", { x: 28, y: baseline, class: "price" }, price), svg("text", { x: 35, y: baseline }, text)];
  });
  const element = svg(
    "g",
    {
      class: page === undefined ? "block stop" : "signpost stop",
      role: "button",
      style: `--heat: ${heat}`,
      transform: `translate(${x - width / 2} ${y - height / 2})`,
    },
    svg("rect", { width, height, rx: 5, class: "outline" }),
    svg("rect", { x: 1, y: 1, width: width - 2, height: rowHeight + 4, rx: 4, class: "band" }),
    svg("text", { x: 9, y: rowHeight - 1, class: "title" }, title),
    ...rows,
  );
  const choose = (): void => {
    if (page !== undefined) panel.turnTo(page);
    else if (operations[0]) pointAt({ line: operations[0].line });
  };
  element.addEventListener("click", choose);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose();
  });
  return element;
}

export function showGraph(panel: Panel, { paging, width, height, rowHeight, boxes, arrows }: Drawing, pointAt: PointAt): void {
  const head = {
    id: "arrowhead",
    viewBox: "0 0 8 8",
    refX: 7,
    refY: 4,
    markerWidth: 8,
    markerHeight: 8,
    markerUnits: "userSpaceOnUse",
    orient: "auto",
  };
  const picture = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      style: `min-width: ${width * SMALLEST_SCALE}px; max-width: ${width}px`,
      role: "group",
      "aria-label": "Priced graph",
    },
    svg("marker", head, svg("path", { d: "M0,0L8,4L0,8z" })),
    ...arrows.map(drawArrow),
    ...boxes.map((box) => drawBox(box, rowHeight, panel, pointAt)),
  );
  panel.show(paging, picture);
  const { body } = panel;
  if (body.scrollTop === 0) body.scrollLeft = ((boxes[0]?.x ?? 0) / width) * body.scrollWidth - body.clientWidth / 2;
}
