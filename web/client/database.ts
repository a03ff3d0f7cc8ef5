// The package's calls. Each becomes one request to the engine.

/// <reference lib="esnext.disposable" preserve="true" />

import type { Catalog, PreviewOptions, TableDetails } from "./catalog.js";
import { Connection } from "./connection.js";
import { invalid } from "./error.js";
import { inputOf } from "./input.js";
import { findEngine } from "./module.js";
import type {
  CallOptions,
  ExportOptions,
  LoadOptions,
  OpenOptions,
  QueryOptions,
  Source,
  SqlOptions,
} from "./options.js";
import { encodeParameters, Sql } from "./parameters.js";
import type { OptimizerRule } from "./plan.js";
import type { Platform } from "./platform.js";
import type { Bytes } from "./protocol.js";
import type { Finding, FunctionInfo } from "./reference.js";
import type { ExportedFile, FileInfo, LoadResult } from "./reports.js";
import { send } from "./request.js";
import { concatenate, type QueryReply, QueryResult, RowBatch } from "./result.js";
import { Alarm, Clock, Schedules } from "./schedules.js";
import type { Field, Row } from "./values.js";

/** Older runtimes lack the symbol, and compilers that lower `await using` for them look for this one. */
const asyncDispose: typeof Symbol.asyncDispose = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");

function describeQuery(query: string | Sql, { params, ...options }: SqlOptions): object {
  if (!(query instanceof Sql)) return { ...options, sql: query, params: encodeParameters(params) };
  if (params) throw invalid("An sql`…` template brings its own parameters, so `params` cannot be given as well");
  return { ...options, sql: query.text, params: encodeParameters(query.params) };
}

/** The database's own file store. Every `gs://` or `s3://` address in SQL resolves here, never on the network. */
export class Files {
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Stores a file at an address such as `gs://bucket/sales.csv`, replacing any that is there. */
  async put(uri: string, source: Source, options: CallOptions = {}): Promise<FileInfo> {
    const request = { ...options, uri };
    return (await send<FileInfo>(this.#connection, "putFile", request, { input: inputOf(source) })).reply;
  }

  async get(uri: string, options: CallOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    const request = { ...options, uri };
    return concatenate((await send(this.#connection, "getFile", request)).output);
  }

  /** The files whose address starts with `prefix`, in order. */
  async list(prefix = ""): Promise<FileInfo[]> {
    return (await send<FileInfo[]>(this.#connection, "listFiles", { prefix })).reply;
  }

  /** Rejects with `notFound` if there is no such file. */
  async remove(uri: string): Promise<void> {
    await send(this.#connection, "removeFile", { uri });
  }
}

/**
 * A warehouse in a worker. Writes run in the order given. A read sees every write asked for before it, runs on a
 * snapshot, and does not wait for other reads. Failed calls reject with a `TabqueryError`.
 */
export class Database implements AsyncDisposable {
  readonly files: Files;
  readonly schedules: Schedules;
  readonly clock: Clock;
  readonly #alarm: Alarm;
  readonly #connection: Connection;
  /** Closes the database at the end of an `await using` block. */
  declare [Symbol.asyncDispose]: () => Promise<void>;

  private constructor(connection: Connection) {
    this.#connection = connection;
    this.files = new Files(connection);
    this.#alarm = new Alarm(connection);
    this.schedules = new Schedules(connection, this.#alarm);
    this.clock = new Clock(connection, this.#alarm);
    this[asyncDispose as typeof Symbol.asyncDispose] = () => this.close();
  }

  /** @internal */
  static async open(platform: Platform, { wasm, storage, ...settings }: OpenOptions): Promise<Database> {
    if (storage === "") throw invalid("`storage` must not be empty. Leave it out to keep the database in memory.");
    const database = new Database(await Connection.open(platform, findEngine(platform, wasm), settings, storage));
    // A stored database may have scheduled queries.
    if (storage !== undefined) database.#alarm.set(0);
    return database;
  }

  /** Runs one statement or a script, and gives the last statement's result. `R` is taken on trust. */
  async query<R = Row>(query: string | Sql, options: QueryOptions = {}): Promise<QueryResult<R>> {
    const { reply, output } = await send<QueryReply>(this.#connection, "query", describeQuery(query, options), {
      isProfiled: options.profile,
    });
    return new QueryResult(reply, output);
  }

  /**
   * Runs one SELECT and gives its rows in batches. The query starts with the loop, goes no faster than the loop
   * does, and stops when the loop is left.
   *
   * ```ts
   * for await (const batch of db.stream("SELECT * FROM sales")) write(batch.rows());
   * ```
   */
  async *stream<R = Row>(
    query: string | Sql,
    options: SqlOptions & CallOptions = {},
  ): AsyncGenerator<RowBatch<R>, void> {
    const left = new AbortController();
    const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
    let fail: (error: unknown) => void;
    const { readable, writable } = new TransformStream<Bytes, Bytes>({
      start(controller) {
        fail = (error) => controller.error(error);
      },
    });
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    send(this.#connection, "stream", describeQuery(query, options), {
      signal,
      onOutput: (piece) => writer.write(piece),
    })
      .then(() => writer.close())
      .catch((error) => fail(error));
    try {
      // The first piece is the schema, as JSON.
      const schema: Field[] = JSON.parse(new TextDecoder().decode((await reader.read()).value));
      for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
        yield new RowBatch(schema, [piece.value]);
      }
    } finally {
      left.abort();
    }
  }

  /** Finds anti-patterns in SQL without running it, in the order of the text. Rejects if it does not compile. */
  async advise(query: string | Sql, options: SqlOptions & CallOptions = {}): Promise<Finding[]> {
    return (await send<Finding[]>(this.#connection, "advise", describeQuery(query, options))).reply;
  }

  /** Every built-in function and operator, with its signatures and examples. */
  async functions(): Promise<FunctionInfo[]> {
    return (await send<FunctionInfo[]>(this.#connection, "functions", {})).reply;
  }

  /** The optimizer rules that `disabledRules` can name. */
  async rules(): Promise<OptimizerRule[]> {
    return (await send<OptimizerRule[]>(this.#connection, "rules", {})).reply;
  }

  /** Loads CSV, JSON, Parquet, Arrow or an array of objects into a table, creating it if need be. All or nothing. */
  async load(table: string, source: Source | readonly object[], options: LoadOptions = {}): Promise<LoadResult> {
    const request = { ...options, table, isFromObjects: Array.isArray(source) };
    return (await send<LoadResult>(this.#connection, "load", request, { input: inputOf(source) })).reply;
  }

  /** Every dataset, with its tables and routines. It reads no data and costs nothing. */
  async catalog(): Promise<Catalog> {
    return (await send<Catalog>(this.#connection, "catalog", {})).reply;
  }

  /** One table or view, named `[[project.]dataset.]table`, with the sizes of its columns and partitions. */
  async table(table: string): Promise<TableDetails> {
    return (await send<TableDetails>(this.#connection, "table", { table })).reply;
  }

  /** A table's rows as they are stored, at no cost. A view or an external table has none: query it. */
  async preview<R = Row>(table: string, options: PreviewOptions = {}): Promise<RowBatch<R>> {
    const { reply, output } = await send<Field[]>(this.#connection, "preview", { ...options, table });
    return new RowBatch(reply, output);
  }

  /** Writes a query's result as a file. For a whole table, select `*` from it. */
  async export(query: string | Sql, options: ExportOptions): Promise<Blob> {
    const { reply, output } = await send<string>(this.#connection, "export", describeQuery(query, options));
    return new Blob(output, { type: reply });
  }

  /** Writes a dataset's tables as Parquet, with `schema.sql` and `load.sh`, which rebuild it in BigQuery. */
  async exportDataset(dataset: string, options: CallOptions = {}): Promise<ExportedFile[]> {
    const request = { ...options, dataset };
    const { reply, output } = await send<FileInfo[]>(this.#connection, "exportDataset", request);
    const whole = new Blob(output);
    let end = 0;
    return reply.map(({ uri, sizeBytes }) => {
      end += sizeBytes;
      return { name: uri, content: whole.slice(end - sizeBytes, end) };
    });
  }

  /** Writes the whole database, with its files, as one file for {@link restore}. */
  async save(options: CallOptions = {}): Promise<Blob> {
    return new Blob((await send(this.#connection, "save", options)).output);
  }

  /** Replaces everything in the database with what {@link save} wrote. All or nothing. */
  async restore(source: Source, options: CallOptions = {}): Promise<void> {
    await send(this.#connection, "restore", options, { input: inputOf(source) });
    this.#alarm.set(0);
  }

  /** Stops the calls still running, then frees the worker and its memory. */
  close(): Promise<void> {
    this.#alarm.stop();
    return this.#connection.close();
  }
}
