// Turns Arrow buffers into JavaScript values, a range of one column at a time.
// The layout of each SQL type is fixed by engine/formats/src/arrow/.

import type { Bytes } from "./protocol.js";
import type { Field, Row, Value } from "./values.js";

export type Decoder = (start: number, end: number) => Value[];

const MICROS_PER_DAY = 86_400_000_000;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

const int32sOf = (bytes: Bytes) => new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
const int64sOf = (bytes: Bytes) => new BigInt64Array(bytes.buffer, bytes.byteOffset, bytes.length >> 3);
const isSet = (bits: Bytes, at: number) => (((bits[at >> 3] as number) >> (at & 7)) & 1) === 1;

function each(read: (at: number) => Value): Decoder {
  return (start, end) => {
    const values = new Array<Value>(end - start);
    for (let at = start; at < end; at++) values[at - start] = read(at);
    return values;
  };
}

/** Reads the two halves as numbers, because making a bigint is slow. */
function int64Reader(bytes: Bytes): (at: number) => number | bigint {
  const halves = int32sOf(bytes);
  return (at) => {
    const value = (halves[2 * at + 1] as number) * 2 ** 32 + ((halves[2 * at] as number) >>> 0);
    return Number.isSafeInteger(value) ? value : (int64sOf(bytes)[at] as bigint);
  };
}

function decimals(bytes: Bytes, words: number, scale: number): Decoder {
  const limbs = int64sOf(bytes);
  return each((at) => {
    let value = limbs[(at + 1) * words - 1] as bigint;
    for (let word = words - 2; word >= 0; word--) {
      value = (value << 64n) | BigInt.asUintN(64, limbs[at * words + word] as bigint);
    }
    const digits = (value < 0n ? -value : value).toString().padStart(scale + 1, "0");
    const fraction = digits.slice(-scale).replace(/0+$/, "");
    return `${value < 0n ? "-" : ""}${digits.slice(0, -scale)}${fraction && "."}${fraction}`;
  });
}

/** Remembers its answers, since a column's dates repeat. */
function dateWriter(): (days: number) => string {
  const known = new Map<number, string>();
  return (days) => {
    let text = known.get(days);
    if (text === undefined) {
      text = new Date(days * 86_400_000).toJSON()?.slice(0, 10);
      known.set(days, text);
    }
    return text;
  };
}

const TWO_DIGITS = Array.from({ length: 60 }, (_, value) => String(value).padStart(2, "0"));

function timeText(micros: number): string {
  const seconds = Math.floor(micros / 1e6);
  const fraction = micros - seconds * 1e6;
  const clock = `${TWO_DIGITS[Math.floor(seconds / 3600)]}:${TWO_DIGITS[Math.floor(seconds / 60) % 60]}:${TWO_DIGITS[seconds % 60]}`;
  return fraction ? `${clock}.${String(fraction).padStart(6, "0")}` : clock;
}

function datetimes(bytes: Bytes, zone: string): Decoder {
  const read = int64Reader(bytes);
  const dateText = dateWriter();
  return each((at) => {
    const micros = read(at);
    const rest = typeof micros === "bigint" ? Number(micros % BigInt(MICROS_PER_DAY)) : micros % MICROS_PER_DAY;
    const time = rest < 0 ? rest + MICROS_PER_DAY : rest;
    return `${dateText(Math.round((Number(micros) - time) / MICROS_PER_DAY))}T${timeText(time)}${zone}`;
  });
}

/** Decodes the range in one call and cuts it up: a call for each value is several times slower. */
function strings(offsets: Int32Array, bytes: Bytes): Decoder {
  return (start, end) => {
    const [first, last] = [offsets[start] as number, offsets[end] as number];
    const text = utf8.decode(bytes.subarray(first, last));
    const isAscii = text.length === last - first;
    const values = new Array<Value>(end - start);
    for (let at = start, from = 0; at < end; at++) {
      const stop = offsets[at + 1] as number;
      let to = isAscii ? stop - first : from;
      for (let byte = isAscii ? stop : (offsets[at] as number); byte < stop; byte++) {
        // A character's first byte counts one UTF-16 unit, or two if the character has four bytes.
        const value = bytes[byte] as number;
        if ((value & 0xc0) !== 0x80) to += value >= 0xf0 ? 2 : 1;
      }
      values[at - start] = text.slice(from, to);
      from = to;
    }
    return values;
  };
}

function arrays(offsets: Int32Array, elements: Decoder): Decoder {
  return (start, end) => {
    const first = offsets[start] as number;
    const all = elements(first, offsets[end] as number);
    return each((at) => all.slice((offsets[at] as number) - first, (offsets[at + 1] as number) - first))(start, end);
  };
}

/** Joins columns into objects. */
export function toObjects(fields: readonly Field[], columns: readonly Value[][], count: number): Row[] {
  // Copies of one template share its shape, and a column named __proto__ stays an ordinary property.
  const template: Row = Object.fromEntries(fields.map(({ name }) => [name, null]));
  const rows = new Array<Row>(count);
  for (let at = 0; at < count; at++) rows[at] = { ...template };
  fields.forEach(({ name }, index) => {
    const column = columns[index] as Value[];
    for (let at = 0; at < count; at++) (rows[at] as Row)[name] = column[at] as Value;
  });
  return rows;
}

function structs(fields: readonly Field[], take: () => Bytes): Decoder {
  const members = fields.map((field) => decoderOf(field, take));
  return (start, end) => {
    const columns = members.map((decode) => decode(start, end));
    return toObjects(fields, columns, end - start);
  };
}

function valuesOf(field: Field, take: () => Bytes): Decoder {
  if (field.mode === "REPEATED") return arrays(int32sOf(take()), decoderOf({ ...field, mode: "NULLABLE" }, take));
  if (field.fields) return structs(field.fields, take);
  if (field.rangeElementType) {
    const { type } = field.rangeElementType;
    const bounds = ["start", "end"].map((name) => ({ name, type }));
    return structs(bounds, take);
  }
  const bytes = take();
  switch (field.type) {
    case "BOOL":
      return each((at) => isSet(bytes, at));
    case "INT64":
      return each(int64Reader(bytes));
    case "FLOAT64": {
      const floats = new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length >> 3);
      return each((at) => floats[at] as number);
    }
    case "NUMERIC":
      return decimals(bytes, 2, 9);
    case "BIGNUMERIC":
      return decimals(bytes, 4, 38);
    case "DATE": {
      const [days, dateText] = [int32sOf(bytes), dateWriter()];
      return each((at) => dateText(days[at] as number));
    }
    case "TIME": {
      const read = int64Reader(bytes);
      return each((at) => timeText(Number(read(at))));
    }
    case "DATETIME":
      return datetimes(bytes, "");
    case "TIMESTAMP":
      return datetimes(bytes, "Z");
    case "BYTES": {
      const [offsets, data] = [int32sOf(bytes), take()];
      return each((at) => data.slice(offsets[at], offsets[at + 1]));
    }
    default:
      return strings(int32sOf(bytes), take());
  }
}

/** `take` gives the batch's next buffer. */
export function decoderOf(field: Field, take: () => Bytes): Decoder {
  const validity = take();
  const decode = valuesOf(field, take);
  return (start, end) => {
    const values = decode(start, end);
    if (validity.length) for (let at = start; at < end; at++) if (!isSet(validity, at)) values[at - start] = null;
    return values;
  };
}
