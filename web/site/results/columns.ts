// A result's columns as the grid shows them: a struct's fields side by side, under dotted names.

import type { Field, Value } from "tabquery";
import { formatValue, isRepeated } from "../../shared/format.js";

/** Rows that can be decoded a range at a time, as a result's can. */
export interface Rows {
  readonly schema: readonly Field[];
  readonly rowCount: number;
  values(start: number, end: number): Value[][];
}

export interface Column {
  readonly name: string;
  readonly field: Field;
  readonly read: (row: readonly Value[]) => Value;
}

function flatten(column: Column): Column[] {
  const { fields } = column.field;
  if (!fields?.length || isRepeated(column.field)) return [column];
  return fields.flatMap((field) =>
    flatten({
      name: `${column.name}.${field.name}`,
      field,
      read: (row) => (column.read(row) as Record<string, Value> | null)?.[field.name] ?? null,
    }),
  );
}

export const columnsOf = (schema: readonly Field[]): Column[] =>
  schema.flatMap((field, at) => flatten({ name: field.name, field, read: (row) => row[at] ?? null }));

const PREVIEW_CHARACTERS = 200;
const PREVIEW_ITEMS = 20;

/** As much of a value as one line of a cell could show. */
export function previewOf(value: Value, field: Field): string {
  if (Array.isArray(value)) return formatValue(value.slice(0, PREVIEW_ITEMS), field).slice(0, PREVIEW_CHARACTERS);
  const head = value instanceof Uint8Array ? value.subarray(0, PREVIEW_CHARACTERS) : value;
  return formatValue(head, field).slice(0, PREVIEW_CHARACTERS).replace(/\r?\n/g, " ↵ ");
}
