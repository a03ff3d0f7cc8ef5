// What the commands need of the place where they run: a terminal, or the site's shell pane.

import type { Database, LoadOptions, LoadResult, Progress, QueryOptions, QueryResult, Source } from "tabquery";

export interface Host {
  /** Opened on first use, so that `help` and a mistyped flag touch nothing. */
  database(location: string | undefined): Promise<Database>;
  /** Runs queries and loads in place of the database, to keep a record of them. */
  readonly jobs?: {
    query(sql: string, options: QueryOptions): Promise<QueryResult>;
    load(table: string, source: Source, options: LoadOptions): Promise<LoadResult>;
  };
  readonly signal: AbortSignal;
  /** A line or more of the answer. */
  print(text: string): void | Promise<void>;
  /** A line for the person, and not for a pipe. */
  remark(text: string): void;
  progress(progress: Progress): void;
  confirm(question: string): Promise<boolean>;
  /** Whatever was piped in. */
  input(): Promise<string>;
  readFile(path: string): Promise<Blob>;
  writeFile(path: string, content: Blob, mayReplace: boolean): Promise<void>;
}

/** A mistake in the command itself, rather than a failure of its work. */
export class UsageError extends Error {}
