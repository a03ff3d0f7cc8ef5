// How a learner's rows differ from the right ones, if they do.

import type { RowBatch, Value } from "tabquery";
import { formatCount, plural, toJson } from "../shared/format.js";

export interface RowRules {
  /** Columns of the right answer that must come in its order. Rows that tie on them may come in any. */
  readonly orderedBy?: readonly string[];
  /** Whether a LIMIT cuts the answer, so that any of the rows that tie for last place will do. */
  readonly limited?: boolean;
  /** How far a number may be from the right one, as a share of it. */
  readonly tolerance?: number;
}

/** Sums differ in their last digits with the order of adding. */
const ROUNDING = 1e-9;
const SHOWN_CHARACTERS = 160;

type Cell = number | string;

/** A number, or text that stands for any other value. */
function cellOf(value: Value | undefined): Cell {
  if (typeof value === "number" && Number.isFinite(value)) return value;
  return toJson(value);
}

function columnsOf(batch: RowBatch): Cell[][] {
  const rows = batch.values();
  return batch.schema.map(({ type, mode }, at) => {
    const isDecimal = type.endsWith("NUMERIC") && mode !== "REPEATED";
    return rows.map((row) => (isDecimal && row[at] !== null ? Number(row[at]) : cellOf(row[at])));
  });
}

function order(a: Cell, b: Cell): number {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return a < b ? -1 : Number(a > b);
}

const show = (row: readonly Cell[]): string => {
  const text = row.join(", ");
  return `(${text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text})`;
};

/** Columns may have any names and come in any order. Gives a sentence, or nothing if the rows are right. */
export function differenceOf(given: RowBatch, right: RowBatch, rules: RowRules = {}): string | undefined {
  const names = right.schema.map(({ name }) => name);
  if (given.schema.length !== names.length)
    return `Expected ${plural(names.length, "column")} (${names.slice(0, 12).join(", ")}${names.length > 12 ? ", …" : ""}), and found ${given.schema.length}.`;
  if (given.rowCount !== right.rowCount)
    return `Expected ${plural(right.rowCount, "row")}, and found ${formatCount(given.rowCount)}.`;

  const isClose = (a: Cell | undefined, b: Cell | undefined): boolean => {
    if (a === b || typeof a !== "number" || typeof b !== "number") return a === b;
    const share = rules.tolerance ?? (Number.isInteger(a) && Number.isInteger(b) ? 0 : ROUNDING);
    return Math.abs(a - b) <= Math.abs(b) * share;
  };
  const isSame = (a: readonly Cell[], b: readonly Cell[]) => a.every((cell, at) => isClose(cell, b[at]));

  // A column is paired by its name, or else by its values, or else by its place among those left.
  const wanted = columnsOf(right);
  const spare = columnsOf(given).map((cells, at) => ({ cells, name: given.schema[at]?.name.toLowerCase() }));
  const take = (at: number) => (at < 0 ? undefined : spare.splice(at, 1)[0]?.cells);
  const found = names
    .map((name) => take(spare.findIndex((column) => column.name === name.toLowerCase())))
    .map((cells, at) => {
      if (cells) return cells;
      const sorted = wanted[at]?.toSorted(order) ?? [];
      return take(spare.findIndex((column) => isSame(column.cells.toSorted(order), sorted)));
    })
    .map((cells) => cells ?? take(0) ?? []);

  const keys = (rules.orderedBy ?? []).map((name) => names.indexOf(name));
  if (keys.includes(-1)) throw new Error(`orderedBy names a column that the solution lacks: ${rules.orderedBy}`);
  const keyOf = (row: readonly Cell[]) => keys.map((at) => row[at] as Cell);
  const rowsOf = (columns: Cell[][]) =>
    Array.from({ length: right.rowCount }, (_, row) => columns.map((cells) => cells[row] as Cell));
  const [ours, theirs] = [rowsOf(found), rowsOf(wanted)];
  const lastKey = keyOf(theirs.at(-1) ?? []);

  // Text and whole numbers sort first, so that a slightly different fraction does not move its row.
  const isLoose = (at: number) =>
    Number(wanted[at]?.some((cell) => typeof cell === "number" && (!!rules.tolerance || !Number.isInteger(cell))));
  const priority = names
    .map((_, at) => ({ at, rank: isLoose(at) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ at }) => at);
  const byRow = (a: Cell[], b: Cell[]): number => {
    for (const at of priority) if (!isClose(a[at], b[at])) return order(a[at] as Cell, b[at] as Cell);
    return 0;
  };
  const comparable = (rows: Cell[][]) =>
    rows.filter((row) => !(rules.limited && keys.length && isSame(keyOf(row), lastKey))).sort(byRow);
  const [a, b] = [comparable(ours), comparable(theirs)];
  const first = b.findIndex((row, at) => !isSame(a[at] ?? [Number.NaN], row));
  const [mine, expected] = [a[first], b[first]];
  if (expected)
    return `The values differ. For ${show(names)}, expected ${show(expected)}${mine ? ` and found ${show(mine)}` : ""}.`;

  const astray = ours.findIndex((row, at) => !isSame(keyOf(row), keyOf(theirs[at] ?? [])));
  return astray < 0 ? undefined : `Row ${formatCount(astray + 1)} is out of order by ${rules.orderedBy?.join(", ")}.`;
}
