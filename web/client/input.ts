// Gives the engine ranges of whatever the caller loads, without holding a large source whole.

import { invalid } from "./error.js";
import type { Source } from "./options.js";
import { toJson } from "./parameters.js";
import { type Bytes, type InputNeed, NO_BYTES } from "./protocol.js";

const OBJECTS_PER_PIECE = 2000;

export interface Input {
  /** The size, if it is known without reading to the end. */
  readonly knownSize?: number;
  /** Fewer bytes than asked for come only at the end. */
  read(need: InputNeed): Promise<Bytes>;
  size(): Promise<number>;
  close(): void;
}

const bytesOf = async (blob: Blob): Promise<Bytes> => new Uint8Array(await blob.arrayBuffer());

/** `spare` may be filled and given back. */
type Slicer = (start: number, end: number, spare?: Bytes) => Promise<Bytes>;

function sized(size: number, slice: Slicer, close: () => void = () => {}): Input {
  let ahead: { start: number; length: number; bytes: Promise<Bytes> } | undefined;
  return {
    knownSize: size,
    size: async () => size,
    async read({ start, length, spare }) {
      const isAhead = ahead?.start === start && ahead.length === length;
      const bytes = await (ahead && isAhead ? ahead.bytes : slice(start, start + length));
      // The next piece is read while the engine works on this one.
      const next = start + length;
      ahead = { start: next, length, bytes: Promise.resolve().then(() => slice(next, next + length, spare)) };
      ahead.bytes.catch(() => {});
      return bytes;
    },
    close() {
      ahead = undefined;
      close();
    },
  };
}

const roomFor = (length: number, spare?: Bytes): Bytes => (spare?.length === length ? spare : new Uint8Array(length));

function fromBytes(source: Uint8Array): Input {
  return sized(source.length, async (start, end, spare) => {
    const part = source.subarray(start, end);
    const piece = roomFor(part.length, spare);
    piece.set(part);
    return piece;
  });
}

interface Cursor {
  fill(piece: Bytes): Promise<Bytes>;
  close(): void;
}

/** Reads a Blob from `start` on, straight into the caller's buffers. Safari's streams cannot do that. */
function cursorAt(blob: Blob, start: number): Cursor | undefined {
  let reader: ReadableStreamBYOBReader;
  try {
    reader = blob.slice(start).stream().getReader({ mode: "byob" });
  } catch {
    return undefined;
  }
  let latest = Promise.resolve(NO_BYTES);
  async function fill(piece: Bytes): Promise<Bytes> {
    const { length } = piece;
    // Each read takes the buffer away, and gives it back as a new object.
    let [buffer, filled] = [piece.buffer, 0];
    while (filled < length) {
      const { value } = await reader.read(new Uint8Array(buffer, filled));
      if (!value?.length) throw invalid("The file ended before its stated size");
      [buffer, filled] = [value.buffer, filled + value.length];
    }
    return new Uint8Array(buffer);
  }
  return {
    close: () => void reader.cancel().catch(() => {}),
    fill(piece) {
      latest = latest.then(() => fill(piece));
      return latest;
    },
  };
}

/** A browser streams a file far faster than it gives slices, so a run of reads in order moves to a stream. */
function fromBlob(blob: Blob): Input {
  const RUN = 2;
  let [position, inOrder] = [0, 0];
  let cursor: Cursor | undefined;
  function slice(start: number, end: number, spare?: Bytes): Promise<Bytes> {
    [inOrder, position] = [start === position ? inOrder + 1 : 0, end];
    if (inOrder <= RUN || start >= blob.size) {
      cursor?.close();
      cursor = inOrder === RUN && start < blob.size ? cursorAt(blob, start) : undefined;
    }
    return cursor?.fill(roomFor(Math.min(end, blob.size) - start, spare)) ?? bytesOf(blob.slice(start, end));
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
      for (let wanted = Math.min(end - received, 1 << 22); wanted > 0 && !hasEnded;) {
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
    async read({ start, length, isLastUse }) {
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
  if (source instanceof Uint8Array) return fromBytes(source);
  if (source instanceof ReadableStream) return fromStream(source);
  if (source instanceof Response) return fromResponse(source);
  if (Array.isArray(source)) return fromObjects(source);
  throw invalid(
    "The source must be a Blob, Uint8Array, ReadableStream, Response or an array of objects. " +
      "For text, pass new Blob([text]); for a path in Node, await fs.openAsBlob(path).",
  );
}
