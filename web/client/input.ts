// Gives the engine ranges of whatever the caller loads, without holding a large source whole.

import { invalid } from "./error.js";
import type { Source } from "./options.js";
import { toJson } from "./parameters.js";
import { type Bytes, NO_BYTES } from "./protocol.js";

const OBJECTS_PER_PIECE = 2000;

export interface Input {
  /** The size, if it is known without reading to the end. */
  readonly knownSize?: number;
  /** Fewer bytes than asked for come only at the end. `isLastUse` promises that no earlier byte is asked for again. */
  read(start: number, length: number, isLastUse: boolean): Promise<Bytes>;
  size(): Promise<number>;
  close(): void;
}

const bytesOf = async (blob: Blob): Promise<Bytes> => new Uint8Array(await blob.arrayBuffer());

type Slicer = (start: number, end: number) => Promise<Bytes>;

function sized(size: number, slice: Slicer, close: () => void = () => {}): Input {
  let ahead: { start: number; length: number; bytes: Promise<Bytes> } | undefined;
  return {
    knownSize: size,
    size: async () => size,
    async read(start, length) {
      const isAhead = ahead?.start === start && ahead.length === length;
      const bytes = await (ahead && isAhead ? ahead.bytes : slice(start, start + length));
      // The next piece is read while the engine works on this one.
      const next = start + length;
      ahead = { start: next, length, bytes: Promise.resolve().then(() => slice(next, next + length)) };
      ahead.bytes.catch(() => {});
      return bytes;
    },
    close() {
      ahead = undefined;
      close();
    },
  };
}

/** Reads a Blob from `start` on, in pieces of any size. */
function cursorAt(blob: Blob, start: number): { take(length: number): Promise<Bytes>; close(): void } {
  const reader = blob.slice(start).stream().getReader();
  let rest = NO_BYTES;
  let latest = Promise.resolve(NO_BYTES);
  async function fill(piece: Bytes): Promise<Bytes> {
    for (let filled = 0; filled < piece.length; ) {
      if (rest.length === 0) rest = (await reader.read()).value ?? NO_BYTES;
      if (rest.length === 0) return piece.slice(0, filled);
      const part = rest.subarray(0, piece.length - filled);
      piece.set(part, filled);
      [rest, filled] = [rest.subarray(part.length), filled + part.length];
    }
    return piece;
  }
  return {
    close: () => void reader.cancel().catch(() => {}),
    take(length) {
      latest = latest.then(() => fill(new Uint8Array(length)));
      return latest;
    },
  };
}

/** A browser streams a file three times as fast as it gives slices, so a run of reads in order moves to a stream. */
function fromBlob(blob: Blob): Input {
  const RUN = 3;
  let [position, inOrder] = [0, 0];
  let cursor: ReturnType<typeof cursorAt> | undefined;
  function slice(start: number, end: number): Promise<Bytes> {
    [inOrder, position] = [start === position ? inOrder + 1 : 0, end];
    if (inOrder < RUN || start >= blob.size) {
      cursor?.close();
      cursor = undefined;
      return bytesOf(blob.slice(start, end));
    }
    cursor ??= cursorAt(blob, start);
    return cursor.take(Math.min(end, blob.size) - start);
  }
  return sized(blob.size, slice, () => cursor?.close());
}

/**
 * A stream can be read only once, but detection may need a second pass. So what has been read is kept in Blobs,
 * which a browser moves to disk as they grow, until the engine says that it is done with them.
 */
function streamed(next: () => Promise<Uint8Array | string | undefined>, close: () => void, knownSize?: number): Input {
  let kept: { start: number; blob: Blob }[] = [];
  let received = 0;
  let hasEnded = false;

  async function receive(end: number): Promise<void> {
    while (received < end && !hasEnded) {
      const parts: BlobPart[] = [];
      for (let wanted = Math.min(end - received, 1 << 22); wanted > 0 && !hasEnded; ) {
        const piece = await next();
        if (piece === undefined) hasEnded = true;
        else if (typeof piece !== "string" && !ArrayBuffer.isView(piece))
          throw invalid("A stream must give bytes or text");
        else parts.push(piece as BlobPart);
        wanted -= piece?.length ?? 0;
      }
      const blob = new Blob(parts);
      kept.push({ start: received, blob });
      received += blob.size;
    }
  }

  return {
    knownSize,
    close,
    async size() {
      await receive(Infinity);
      return received;
    },
    async read(start, length, isLastUse) {
      await receive(start + length);
      const later = kept.filter((part) => part.start + part.blob.size > start);
      if (isLastUse) kept = later;
      const parts = later.filter((part) => part.start < start + length);
      const offset = start - (parts[0]?.start ?? 0);
      return parts.length ? bytesOf(new Blob(parts.map((part) => part.blob)).slice(offset, offset + length)) : NO_BYTES;
    },
  };
}

function fromStream(stream: ReadableStream<Uint8Array>, knownSize?: number): Input {
  const reader = stream.getReader();
  return streamed(
    async () => (await reader.read()).value,
    () => void reader.cancel().catch(() => {}),
    knownSize,
  );
}

function fromResponse(response: Response): Input {
  if (!response.ok) throw invalid(`Cannot load ${response.url || "the response"}: its status is ${response.status}`);
  // With a content encoding, the header counts the compressed bytes.
  const length = response.headers.has("content-encoding") ? 0 : Number(response.headers.get("content-length"));
  return response.body ? fromStream(response.body, length || undefined) : inputOf(NO_BYTES);
}

function fromObjects(objects: readonly object[]): Input {
  let done = 0;
  async function next(): Promise<string | undefined> {
    const slice = objects.slice(done, done + OBJECTS_PER_PIECE);
    done += slice.length;
    return slice.length ? `${slice.map((object) => toJson(object)).join("\n")}\n` : undefined;
  }
  return streamed(next, () => {});
}

export function inputOf(source: Source | readonly object[]): Input {
  if (source instanceof Blob) return fromBlob(source);
  if (source instanceof ArrayBuffer) return inputOf(new Uint8Array(source));
  // A Node Buffer's `slice` does not copy, and each piece is handed over to the worker for good.
  if (source instanceof Uint8Array)
    return sized(source.length, async (start, end) => new Uint8Array(source.subarray(start, end)));
  if (source instanceof ReadableStream) return fromStream(source);
  if (source instanceof Response) return fromResponse(source);
  if (Array.isArray(source)) return fromObjects(source);
  throw invalid(
    "The source must be a Blob, Uint8Array, ReadableStream, Response or an array of objects. " +
      "For text, pass new Blob([text]); for a path in Node, await fs.openAsBlob(path).",
  );
}
