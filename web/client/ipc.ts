// Finds the column buffers in a piece of a result: an Arrow IPC schema message, then one record batch message.
// The engine wrote it, so nothing here checks it. https://arrow.apache.org/docs/format/Columnar.html

import type { Bytes } from "./protocol.js";

export interface RecordBatch {
  readonly rowCount: number;
  /** Every column's buffers, depth first. */
  readonly buffers: readonly Bytes[];
  /** Where the batch's message starts in its piece. */
  readonly start: number;
}

export const END_OF_STREAM: Bytes = new Uint8Array([255, 255, 255, 255, 0, 0, 0, 0]);

/** A message starts with a marker and the length of its FlatBuffers header. */
const PREFIX = 8;
const MESSAGE_HEADER_SLOT = 2;
const BATCH_LENGTH_SLOT = 0;
const BATCH_BUFFERS_SLOT = 2;

export function readRecordBatch(piece: Bytes): RecordBatch {
  const view = new DataView(piece.buffer, piece.byteOffset, piece.length);
  const int = (at: number) => view.getInt32(at, true);
  const follow = (at: number) => at + int(at);
  /** Where a table's field is, or 0 if it was left out for being zero. */
  function slot(table: number, index: number): number {
    const vtable = table - int(table);
    const entry = 4 + 2 * index;
    const offset = entry < view.getUint16(vtable, true) ? view.getUint16(vtable + entry, true) : 0;
    return offset && table + offset;
  }

  const start = PREFIX + int(4);
  const body = start + PREFIX + int(start + 4);
  const batch = follow(slot(follow(start + PREFIX), MESSAGE_HEADER_SLOT));
  const length = slot(batch, BATCH_LENGTH_SLOT);
  const list = follow(slot(batch, BATCH_BUFFERS_SLOT));
  const buffers: Bytes[] = [];
  for (let entry = list + 4; buffers.length < int(list); entry += 16) {
    buffers.push(piece.subarray(body + int(entry), body + int(entry) + int(entry + 8)));
  }
  return { rowCount: length && int(length), buffers, start };
}
