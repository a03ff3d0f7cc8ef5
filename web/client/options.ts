// What callers pass in. Names follow BigQuery's API.

import type { Field, Parameter } from "./values.js";

export interface OpenOptions {
  /** The default project. `local` unless given. */
  project?: string;
  /** Where the database is kept: an IndexedDB name in a browser, a folder in Node. Without it, in memory only. */
  storage?: string;
  /** Work that needs more fails with `resourcesExceeded`. 1.5 GiB unless given. */
  memoryLimitBytes?: number;
  /** The engine, `tabquery/tabquery.wasm`, to use in place of the copy inside the package. */
  wasm?: string | URL | BufferSource | WebAssembly.Module;
}

/** How far a call has come: in bytes for a load, in rows read for a query. */
export interface Progress {
  readonly completed: number;
  /** Absent for a stream of unknown length. For a script it grows with each statement. */
  readonly total?: number;
}

export interface CallOptions {
  /** Aborting rejects the call with the reason `stopped`, and leaves every table as it was. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** What to do with a table that exists: add to it, fail if it has rows, replace it, or replace only its rows. */
export type WriteDisposition = "WRITE_APPEND" | "WRITE_EMPTY" | "WRITE_TRUNCATE" | "WRITE_TRUNCATE_DATA";

/** What decides the meaning of SQL text. */
export interface SqlOptions {
  /** An object for `@name` parameters, an array for `?`. */
  params?: readonly Parameter[] | Readonly<Record<string, Parameter>>;
  /** `dataset` or `project.dataset`, for tables named without one. `main` unless given. */
  defaultDataset?: string;
  /** UTC unless given. */
  timeZone?: string;
}

/** How a table is laid out, if the call creates it. */
export interface LayoutOptions {
  /** By ingestion time, unless `field` names a column. `type` is DAY unless given. */
  timePartitioning?: { type?: "HOUR" | "DAY" | "MONTH" | "YEAR"; field?: string; expirationMs?: number };
  rangePartitioning?: { field: string; range: { start: number; end: number; interval: number } };
  clustering?: { fields: readonly string[] };
  requirePartitionFilter?: boolean;
}

export interface QueryOptions extends SqlOptions, CallOptions {
  /** Checks the SQL and gives its schema and bytes processed, without reading or changing data. */
  dryRun?: boolean;
  /** Whether an earlier result of the same query may be reused. True unless given, or unless `profile` is. */
  useCache?: boolean;
  /** A query that would bill more fails before it runs. */
  maximumBytesBilled?: number;
  /** A table to store the result in, or one partition of it, as in `visits$20240131`. */
  destination?: string;
  /** For `destination`. WRITE_EMPTY unless given. */
  writeDisposition?: WriteDisposition;
  /** Optimizer rules to switch off, by name. */
  disabledRules?: readonly string[];
  /** Adds `plan` to the result, or to the error if the query fails or is stopped while it runs. */
  profile?: boolean;
  /** Fails a sort or window with `resourcesExceeded` if one of BigQuery's slots would have to hold more than this. */
  slotMemoryBytes?: number;
}

/** Bytes to load or store. */
export type Source = Blob | Uint8Array | ArrayBuffer | ReadableStream<Uint8Array> | Response;

export type Format = "csv" | "json" | "parquet" | "arrow";

/** Whatever is left out is detected. */
export interface LoadOptions extends CallOptions, LayoutOptions {
  format?: Format;
  /** `"name:STRING,total:FLOAT64"`, or BigQuery's JSON fields. An existing table's own schema unless given. */
  schema?: string | readonly Field[];
  /** WRITE_APPEND unless given. */
  writeDisposition?: WriteDisposition;
  /** CREATE_IF_NEEDED unless given. */
  createDisposition?: "CREATE_IF_NEEDED" | "CREATE_NEVER";
  /** Lets an append add columns to the table, or make REQUIRED ones NULLABLE. */
  schemaUpdateOptions?: readonly ("ALLOW_FIELD_ADDITION" | "ALLOW_FIELD_RELAXATION")[];
  /** Detects the schema even though the table exists. */
  autodetect?: boolean;
  /** Rows above the data. When the schema is detected, the last of them is the header. */
  skipLeadingRows?: number;
  /** One character. `\t` and `tab` mean a tab. */
  fieldDelimiter?: string;
  /** `"` unless given. Empty text switches quoting off. */
  quote?: string;
  /** Whether quoted values may hold line breaks. True unless given. */
  allowQuotedNewlines?: boolean;
  /** Reads missing trailing values as NULL. */
  allowJaggedRows?: boolean;
  /** Drops extra trailing values in CSV, and unknown keys in JSON. */
  ignoreUnknownValues?: boolean;
  /** How many bad rows may be skipped before the load fails. 0 unless given. */
  maxBadRecords?: number;
  /** The text that means NULL. An empty, unquoted field unless given. */
  nullMarker?: string;
  nullMarkers?: readonly string[];
  /** UTF-8 unless given, or unless a byte order mark says UTF-16. */
  encoding?: "UTF-8" | "ISO-8859-1" | "UTF-16LE" | "UTF-16BE";
  /** The character between a number's whole and fractional digits. */
  decimalSeparator?: "." | ",";
  /** As in `CAST(… FORMAT …)`, such as `DD/MM/YYYY`. */
  dateFormat?: string;
  datetimeFormat?: string;
  timeFormat?: string;
  timestampFormat?: string;
  /** For timestamps that name no zone. UTC unless given. */
  timeZone?: string;
}

export interface ExportOptions extends SqlOptions, CallOptions {
  format: Format;
  /** For CSV and JSON: none unless given. For Parquet: Snappy unless given. */
  compression?: "NONE" | "GZIP" | "SNAPPY" | "ZSTD";
  /** Whether a CSV starts with the column names. True unless given. */
  header?: boolean;
  fieldDelimiter?: string;
  /**
   * Whether a CSV puts `'` before text that a spreadsheet would run as a formula, such as `=1+1`.
   * True unless given. Pass false for a file that only programs will read.
   */
  escapeFormulas?: boolean;
}
