// What every command is given: the database, the global flags, and ways to name things and to print.

import type {
  CallOptions,
  Catalog,
  Database,
  DatasetInfo,
  LoadOptions,
  LoadResult,
  QueryOptions,
  QueryResult,
  TableInfo,
} from "tabquery";
import { findDataset, findTable } from "../shared/catalog.js";
import { formatCount, toJson } from "../shared/format.js";
import { isUri } from "../shared/names.js";
import { type Flags, type FlagValues, text, toggle } from "./flags.js";
import { type Host, UsageError } from "./host.js";
import { FORMATS, type Listing, type OutputFormat, render } from "./output.js";

export const GLOBAL_FLAGS = {
  format: text(`How to print rows: ${FORMATS.join(", ")}`),
  project_id: text("The project for names that have none"),
  dataset_id: text("The dataset for tables that are named without one; main unless given"),
  database: text("In a terminal: the folder that holds the database, or :memory:"),
  escape_formulas: toggle("Put ' before CSV text that a spreadsheet would run; on unless turned off"),
  quiet: toggle("Print no progress and no remarks", "q"),
  location: text("Accepted and ignored, as everything is on this device"),
  help: toggle("Show how to use a command", "h"),
};

export interface Command<F extends Flags = Flags> {
  readonly summary: string;
  /** What follows the flags. Optional ones are in brackets, and one with `…` repeats. */
  readonly operands: string;
  readonly flags: F;
  readonly example: string;
  run(context: Context, flags: FlagValues<F>, operands: string[]): Promise<void>;
}

/** Gives `run` the types of its flags. */
export const command = <F extends Flags>(definition: Command<F>): Command => definition;

const TABLE_ROWS = 100;

export class Context {
  readonly call: Required<CallOptions>;
  readonly format: OutputFormat | undefined;

  constructor(
    readonly host: Host,
    readonly db: Database,
    readonly catalog: Catalog,
    readonly globals: FlagValues<typeof GLOBAL_FLAGS>,
  ) {
    this.call = { signal: host.signal, onProgress: (progress) => globals.quiet || host.progress(progress) };
    this.format = FORMATS.find((name) => name === globals.format);
    if (globals.format && !this.format) throw new UsageError(`--format must be one of ${FORMATS.join(", ")}`);
  }

  get project(): string {
    return this.globals.project_id ?? this.catalog.defaultProject;
  }

  get defaultDataset(): string {
    return this.datasetPath(this.globals.dataset_id ?? "main");
  }

  get wantsJson(): boolean {
    return this.format === "json" || this.format === "prettyjson";
  }

  /** `project.dataset`, from `[project:]dataset`. */
  datasetPath(name: string): string {
    return /[:.]/.test(name) ? name.replace(":", ".") : `${this.project}.${name}`;
  }

  /** `project.dataset.table`, from `[[project:]dataset.]table`. */
  tablePath(name: string): string {
    const at = name.lastIndexOf(".");
    return at < 0 ? `${this.defaultDataset}.${name}` : `${this.datasetPath(name.slice(0, at))}${name.slice(at)}`;
  }

  /** A name with no dot is a dataset if there is one, as in bq, and otherwise a table of the default dataset. */
  find(name: string, only?: "dataset" | "table"): { dataset?: DatasetInfo; table?: TableInfo } {
    const dataset =
      only !== "table" && (only || !name.includes(".")) ? findDataset(this.catalog, this.datasetPath(name)) : undefined;
    return {
      dataset,
      table:
        dataset || only === "dataset" || name.endsWith("*") ? undefined : findTable(this.catalog, this.tablePath(name)),
    };
  }

  query(sql: string, options: QueryOptions = {}): Promise<QueryResult> {
    return (this.host.jobs ?? this.db).query(sql, { defaultDataset: this.defaultDataset, ...this.call, ...options });
  }

  load(table: string, source: Blob, options: LoadOptions): Promise<LoadResult> {
    return (this.host.jobs ?? this.db).load(table, source, { ...this.call, ...options });
  }

  /** A file of the file store, or a local one. */
  async read(path: string): Promise<Blob> {
    return isUri(path) ? new File([await this.db.files.get(path, this.call)], path) : this.host.readFile(path);
  }

  async write(path: string, content: Blob, mayReplace: boolean): Promise<void> {
    if (isUri(path)) await this.db.files.put(path, content, this.call);
    else await this.host.writeFile(path, content, mayReplace);
  }

  /** The addresses in the file store that a pattern with `*` matches. Any other name stands for itself. */
  async expand(pattern: string): Promise<string[]> {
    const [start = "", end, ...more] = pattern.split("*");
    if (!isUri(pattern) || end === undefined) return [pattern];
    if (more.length) throw new UsageError(`An address may have only one *: ${pattern}`);
    const uris = (await this.db.files.list(start))
      .map(({ uri }) => uri)
      .filter((uri) => uri.slice(start.length).endsWith(end));
    if (!uris.length) throw new Error(`Not found: no file matches ${pattern}`);
    return uris;
  }

  remark(text: string): void {
    if (!this.globals.quiet) this.host.remark(text);
  }

  /** A table for people stops at 100 rows, and says so. CSV and JSON have every row unless `maxRows` is given. */
  async print(listing: Listing, maxRows?: number, fallback: OutputFormat = "pretty"): Promise<void> {
    const format = this.format ?? fallback;
    const limit = maxRows ?? (format === "pretty" || format === "sparse" ? TABLE_ROWS : Infinity);
    const rowCount = Math.min(listing.rowCount, limit);
    for (const piece of render(listing, rowCount, format, this.globals.escape_formulas ?? true)) {
      this.host.signal.throwIfAborted();
      await this.host.print(piece);
    }
    if (rowCount < listing.rowCount && format !== "none") {
      this.remark(`Showing ${formatCount(rowCount)} of ${formatCount(listing.rowCount)} rows. Ask for more with -n.`);
    }
  }

  printJson(value: unknown): void | Promise<void> {
    return this.host.print(toJson(JSON.parse(JSON.stringify(value)), this.format === "json" ? "" : "  "));
  }
}

/** `project:dataset.table`, as bq prints it. */
export const bqName = (path: string): string => path.replace(".", ":");
