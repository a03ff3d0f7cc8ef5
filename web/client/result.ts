// Results stay in the column buffers that the worker handed over, and are decoded when asked for.

import { decoderOf, toObjects } from "./decode.js";
import { END_OF_STREAM, type RecordBatch, readRecordBatch } from "./ipc.js";
import type { QueryPlan } from "./plan.js";
import type { Bytes } from "./protocol.js";
import type { QueryStats } from "./reports.js";
import type { Field, Row, Value } from "./values.js";

/** Rows are decoded this many at a time, so that the columns in hand stay in the processor's cache. */
const ROWS_PER_PASS = 4096;

/** @internal */
export function concatenate(pieces: readonly Bytes[]): Bytes {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** Rows with their schema. */
export class RowBatch<R = Row> {
  readonly schema: readonly Field[];
  readonly rowCount: number;
  readonly #pieces: readonly Bytes[];
  readonly #batches: readonly RecordBatch[];

  /** @internal */
  constructor(schema: readonly Field[], pieces: readonly Bytes[]) {
    this.schema = schema;
    this.#pieces = pieces;
    this.#batches = pieces.map(readRecordBatch);
    this.rowCount = this.#batches.reduce((sum, batch) => sum + batch.rowCount, 0);
  }

  /** The rows from `start` up to `end`, or all of them, as objects. */
  rows(start = 0, end = this.rowCount): R[] {
    const rows: Row[] = [];
    this.#decode(start, end, (columns, count) => rows.push(...toObjects(this.schema, columns, count)));
    return rows as R[];
  }

  /** The rows from `start` up to `end`, or all of them, as arrays in the order of `schema`. */
  values(start = 0, end = this.rowCount): Value[][] {
    const rows: Value[][] = [];
    this.#decode(start, end, (columns, count) => {
      for (let at = 0; at < count; at++) rows.push(columns.map((column) => column[at] as Value));
    });
    return rows;
  }

  /** An Arrow IPC stream. INTERVAL and JSON values are text in it. */
  toArrowIpc(): Uint8Array<ArrayBuffer> {
    // Every piece repeats the schema, which a stream has only once.
    const messages = this.#pieces.map((piece, at) => (at ? piece.subarray(this.#batches[at]?.start) : piece));
    return concatenate([...messages, END_OF_STREAM]);
  }

  #decode(start: number, end: number, use: (columns: Value[][], count: number) => void): void {
    let first = 0;
    for (const { rowCount, buffers } of this.#batches) {
      const [from, to] = [Math.max(Math.trunc(start) - first, 0), Math.min(Math.trunc(end) - first, rowCount)];
      first += rowCount;
      if (!(from < to)) continue;
      let next = 0;
      const decoders = this.schema.map((field) => decoderOf(field, () => buffers[next++] as Bytes));
      for (let at = from; at < to; at += ROWS_PER_PASS) {
        const stop = Math.min(at + ROWS_PER_PASS, to);
        const columns = decoders.map((decode) => decode(at, stop));
        use(columns, stop - at);
      }
    }
  }
}

/** @internal */
export interface QueryReply {
  schema: Field[];
  stats: QueryStats;
  plan?: QueryPlan;
}

/** The rows of a query's last statement, and what the query cost. */
export class QueryResult<R = Row> extends RowBatch<R> {
  readonly stats: QueryStats;
  /** Present if the query ran with `profile: true`. */
  readonly plan?: QueryPlan;

  /** @internal */
  constructor(reply: QueryReply, pieces: readonly Bytes[]) {
    super(reply.schema, pieces);
    this.stats = reply.stats;
    this.plan = reply.plan;
  }
}
