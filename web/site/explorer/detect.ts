// Tries a load on the head of a file in a scratch database, to show what the real one would make of it.

import { useEffect, useRef } from "preact/hooks";
import { type Database, type LoadOptions, type LoadResult, open, type RowBatch } from "tabquery";
import { type Outcome, useAsync } from "../ui/hooks.js";

const HEAD_BYTES = 1 << 20;
/** A file that cannot be cut, such as Parquet or gzip, is tried whole up to this size. */
const WHOLE_BYTES = 32 << 20;
const PREVIEW_ROWS = 50;
const TYPING_PAUSE_MS = 250;

export interface Trial {
  readonly load: LoadResult;
  readonly rows: RowBatch;
  readonly isWhole: boolean;
}

/** The first lines of a text file, up to a line break outside quotes. Undefined for what cannot be cut so. */
async function headOf(file: Blob, quote = '"'): Promise<Blob | undefined> {
  const bytes = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer());
  const start = new TextDecoder().decode(bytes.subarray(0, 64)).trimStart();
  if (bytes.includes(0) || start.startsWith("[") || /^\{\s*\n/.test(start)) return undefined;
  const quoteByte = start.startsWith("{") ? -1 : quote.charCodeAt(0);
  let [end, isQuoted] = [0, false];
  bytes.forEach((byte, at) => {
    if (byte === quoteByte) isQuoted = !isQuoted;
    else if (byte === 10 && !isQuoted) end = at + 1;
  });
  return end ? file.slice(0, end) : undefined;
}

/** Its value is undefined without a file, or with one that is too large to try. */
export function useTrial(file: Blob | undefined, options: LoadOptions): Outcome<Trial | undefined> {
  const scratch = useRef<Promise<Database> | undefined>(undefined);
  useEffect(() => () => void scratch.current?.then((db) => db.close()), []);
  async function attempt(signal: AbortSignal): Promise<Trial | undefined> {
    if (!file) return undefined;
    const part = (file.size > HEAD_BYTES && (await headOf(file, options.quote))) || file;
    if (part.size > WHOLE_BYTES) return undefined;
    scratch.current ??= open();
    const db = await scratch.current;
    await db.query("DROP TABLE IF EXISTS preview", { signal });
    const load = await db.load("preview", part, { ...options, signal });
    return { load, rows: await db.preview("preview", { maxResults: PREVIEW_ROWS }), isWhole: part === file };
  }
  return useAsync(attempt, [file, JSON.stringify(options)], TYPING_PAUSE_MS);
}
