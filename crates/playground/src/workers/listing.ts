// Reads the bytecode's listing into rows.

import type { Inspection } from "tollgate/tools";
import { turnTo, type Paging } from "../paging";
import { cut, grouped } from "../text";

const ROWS_PER_PAGE = 400;

export type Row =
  | { readonly heading: string }
  | { readonly address: string; readonly line: number; readonly price: string; readonly name: string; readonly operands: string };

export interface Listing {
  readonly paging: Paging;
  readonly rows: readonly Row[];
}

function toRow(text: string): Row {
  const [, address, line, price = "", name = "", operands = ""] =
    /^ *(@\d+) +(\d+) +(?:([\d,]+) +)?(\S+) *(.*)$/s.exec(text) ?? [];
  return address ? { address, line: Number(line), price, name, operands: cut(operands, 200) } : { heading: cut(text, 200) };
}

export function listBytecode({ bytecode }: Inspection, wanted: number): Listing {
  const rows = bytecode.split("\n").filter((row) => row && !/^ +address /.test(row));
  const paging = turnTo(
    wanted,
    Math.ceil(rows.length / ROWS_PER_PAGE),
    (page) => `From row ${grouped(page * ROWS_PER_PAGE + 1)}`,
  );
  return { paging, rows: rows.slice(paging.page * ROWS_PER_PAGE, (paging.page + 1) * ROWS_PER_PAGE).map(toRow) };
}
