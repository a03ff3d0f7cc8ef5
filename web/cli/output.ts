// Rows as text, in bq's formats.

import type { Field, Value } from "tabquery";
import { escapeFormula, formatValue, isNumeric, toJson } from "../shared/format.js";

export const FORMATS = ["pretty", "sparse", "csv", "json", "prettyjson", "none"] as const;
export type OutputFormat = (typeof FORMATS)[number];

export interface Listing {
  readonly schema: readonly Field[];
  readonly rowCount: number;
  values(start: number, end: number): Value[][];
}

/** A listing of the command's own making. */
export function listingOf(headings: readonly string[], rows: Value[][]): Listing {
  const schema = headings.map((name, at) => ({
    name,
    type: rows.some((row) => typeof row[at] === "number") ? "INT64" : "STRING",
  }));
  return { schema, rowCount: rows.length, values: (start, end) => rows.slice(start, end) };
}

const ROWS_PER_PIECE = 2000;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uff01-\uff60]/gu;

/** In a terminal's cells. */
const widthOf = (text: string): number => [...text.replace(/\p{M}/gu, "").replace(WIDE, "  ")].length;

function table({ schema, values }: Listing, rowCount: number, isBoxed: boolean): string {
  const oneLine = (text: string) => text.replace(/[\n\r\t]/g, (character) => JSON.stringify(character).slice(1, -1));
  const headings = schema.map(({ name }) => name);
  const rows = values(0, rowCount).map((row) => schema.map((field, at) => oneLine(formatValue(row[at], field))));
  const widths = headings.map((name, at) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), widthOf(name)),
  );
  const line = (cells: string[]) => {
    const padded = schema.map((field, at) => {
      const padding = " ".repeat((widths[at] ?? 0) - widthOf(cells[at] ?? ""));
      return isNumeric(field) ? padding + cells[at] : cells[at] + padding;
    });
    return isBoxed ? `| ${padded.join(" | ")} |` : `  ${padded.join("   ")}`.trimEnd();
  };
  const dashes = widths.map((width) => "-".repeat(width + 2));
  const rule = isBoxed ? `+${dashes.join("+")}+` : ` ${dashes.join(" ")}`;
  const lines = [line(headings), rule, ...rows.map(line)];
  return (isBoxed ? [rule, ...lines, rule] : lines).join("\n");
}

/** NULL is an empty field, and the empty string is `""`, as a load reads them. */
function csvField(value: Value | undefined, field: Field, escapeFormulas: boolean): string {
  if (value === null) return "";
  const text = formatValue(value, field);
  const safe = escapeFormulas && field.type === "STRING" ? escapeFormula(text) : text;
  return /^$|[",\n\r]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** The text of the first `rowCount` rows, some whole lines at a time. */
export function* render(
  listing: Listing,
  rowCount: number,
  format: OutputFormat,
  escapeFormulas: boolean,
): Generator<string> {
  const { schema } = listing;
  const values = (start: number, end: number) => listing.values(start, end);
  if (format === "none") return;
  if (format === "pretty" || format === "sparse")
    return yield table({ schema, rowCount, values }, rowCount, format === "pretty");
  const indent = format === "prettyjson" ? "  " : "";
  const csvLine = (row: Value[]) => schema.map((field, at) => csvField(row[at], field, escapeFormulas)).join(",");
  const jsonLine = (row: Value[]) =>
    indent + toJson(Object.fromEntries(schema.map(({ name }, at) => [name, row[at] ?? null])), indent, indent);
  yield format === "csv"
    ? schema.map(({ name }) => csvField(name, { name, type: "STRING" }, escapeFormulas)).join(",")
    : "[";
  for (let start = 0; start < rowCount; start += ROWS_PER_PIECE) {
    const end = Math.min(start + ROWS_PER_PIECE, rowCount);
    const rows = values(start, end);
    yield format === "csv"
      ? rows.map(csvLine).join("\n")
      : rows.map(jsonLine).join(",\n") + (end < rowCount ? "," : "");
  }
  if (format !== "csv") yield "]";
}
