// Which columns a chart draws, and their values as points.

import type { Field, Value } from "tabquery";
import { formatValue, isNumeric, isRepeated } from "../../shared/format.js";
import { type Column, columnsOf, type Rows } from "./columns.js";

export interface ChartSpec {
  readonly kind: "bar" | "line" | "scatter";
  readonly x: string;
  readonly y: string;
  /** A column whose values each get a line of their own. */
  readonly series?: string;
}

export interface Point {
  readonly x: string | number | Date;
  readonly y: number;
  readonly series: string;
}

const MOST_ROWS = { bar: 60, line: 5000, scatter: 5000 };
const MOST_SERIES = 10;

const isTemporal = ({ type }: Field): boolean => ["DATE", "DATETIME", "TIMESTAMP"].includes(type);

export function chartColumns(schema: readonly Field[]): { all: string[]; numeric: string[] } {
  const columns = columnsOf(schema).filter(({ field }) => !isRepeated(field));
  const names = (some: Column[]) => some.map(({ name }) => name);
  return { all: names(columns), numeric: names(columns.filter(({ field }) => isNumeric(field))) };
}

/** A first chart for a result. `y` is empty if it has no numbers. */
export function suggestChart(schema: readonly Field[]): ChartSpec {
  const columns = columnsOf(schema).filter(({ field }) => !isRepeated(field));
  const labels = columns.filter(({ field }) => !isNumeric(field));
  const [time, by] = [true, false].map((wanted) => labels.find(({ field }) => isTemporal(field) === wanted));
  // A time, a name and a number are one line for each name. As a single line they would zigzag.
  const isSeries = columns.length === 3 && labels.length === 2 && !!time && !!by;
  const x = isSeries ? time : (labels[0] ?? columns[0]);
  const numeric = columns.filter(({ field }) => isNumeric(field));
  const y = numeric.find((column) => column !== x) ?? numeric[0];
  const kind = x && isTemporal(x.field) ? "line" : "bar";
  return { kind, x: x?.name ?? "", y: y?.name ?? "", series: isSeries ? by.name : undefined };
}

function position(value: Value, field: Field, spec: ChartSpec): Point["x"] | undefined {
  if (spec.kind === "bar" || !(isNumeric(field) || isTemporal(field))) return formatValue(value, field).slice(0, 80);
  if (value === null) return undefined;
  return isNumeric(field) ? Number(value) : new Date(field.type === "DATETIME" ? `${value}Z` : String(value));
}

/** The points to draw, their series, and what had to be left out. Undefined if a column is missing. */
export function pointsOf(rows: Rows, spec: ChartSpec): { points: Point[]; series: string[]; note: string } | undefined {
  const columns = columnsOf(rows.schema);
  const [x, y, by] = [spec.x, spec.y, spec.kind !== "bar" && spec.series].map((wanted) =>
    columns.find(({ name }) => name === wanted),
  );
  if (!x || !y) return undefined;
  const most = MOST_ROWS[spec.kind];
  const points = rows.values(0, most).flatMap((row) => {
    const [at, height] = [position(x.read(row), x.field, spec), Number(y.read(row) ?? Number.NaN)];
    if (at === undefined || !Number.isFinite(height)) return [];
    return [{ x: at, y: height, series: by ? formatValue(by.read(row), by.field) : "" }];
  });
  const series = [...new Set(points.map((point) => point.series))];
  const notes = [
    rows.rowCount > most && `Only the first ${most} rows are drawn.`,
    series.length > MOST_SERIES && `Only the first ${MOST_SERIES} of ${series.length} series are drawn.`,
  ];
  return { points, series: series.slice(0, MOST_SERIES).sort(), note: notes.filter(Boolean).join(" ") };
}
