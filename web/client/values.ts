import type { Typed } from "./parameters.js";

/**
 * A SQL value in JavaScript. None loses anything.
 *
 * | SQL | JavaScript |
 * |---|---|
 * | INT64 | `number` when safe, else `bigint` |
 * | FLOAT64, BOOL, STRING, BYTES, NULL | `number`, `boolean`, `string`, `Uint8Array`, `null` |
 * | NUMERIC, BIGNUMERIC | decimal text |
 * | DATE, TIME, DATETIME, TIMESTAMP | `2024-01-31`, `13:05:00.250000`, `2024-01-31T13:05:00`, `2024-01-31T13:05:00Z` |
 * | INTERVAL, JSON | canonical text, JSON text |
 * | ARRAY, STRUCT, RANGE | array, object, `{ start, end }` |
 */
export type Value = null | boolean | number | bigint | string | Uint8Array | Value[] | { [field: string]: Value };

/** A row by column name. */
export type Row = Record<string, Value>;

/**
 * A query parameter. A whole number is an INT64, another number a FLOAT64, a Date a TIMESTAMP and an object a STRUCT.
 * Text is a STRING that, like a literal, also serves as a date or a time. `typed` gives any other type.
 */
export type Parameter =
  Value | undefined | Date | Typed | readonly Parameter[] | { readonly [field: string]: Parameter };

/** A column or a nested field, as BigQuery's API describes it. */
export interface Field {
  readonly name: string;
  /** Results use GoogleSQL's names, such as INT64 and STRUCT. A load also takes INTEGER, FLOAT, BOOLEAN and RECORD. */
  readonly type: string;
  /** An array is a REPEATED field of its elements' type. The default is NULLABLE. */
  readonly mode?: "NULLABLE" | "REQUIRED" | "REPEATED";
  readonly description?: string;
  /** The fields of a STRUCT. */
  readonly fields?: readonly Field[];
  readonly rangeElementType?: { readonly type: string };
  /** For a load: the limits of `STRING(10)` and `NUMERIC(5, 2)`, how to round, and the column's DEFAULT. */
  readonly maxLength?: number | string;
  readonly precision?: number | string;
  readonly scale?: number | string;
  readonly roundingMode?: "ROUND_HALF_AWAY_FROM_ZERO" | "ROUND_HALF_EVEN";
  readonly defaultValueExpression?: string;
}
