// JavaScript values on their way into the engine, as query parameters or as loaded objects.

import { invalid } from "./error.js";
import type { Field, Parameter } from "./values.js";

const MAX_DEPTH = 32;

/** A value with its SQL type. See {@link typed}. */
export class Typed {
  /** @internal */
  constructor(
    readonly value: Parameter,
    readonly type: string | Field,
  ) {}
}

/**
 * Gives a parameter a type that its JavaScript value does not show: a type's name, or a field of a result's schema.
 *
 * ```ts
 * db.query(sql`SELECT ${typed("19.99", "NUMERIC")} * 2, ${typed(null, "ARRAY<DATE>")}`);
 * ```
 */
export function typed(value: Parameter, type: string | Field): Typed {
  return new Typed(value, type);
}

/** SQL text with its values kept apart. See {@link sql}. */
export class Sql {
  /** @internal */
  constructor(
    /** The text, with a `?` for each value. */
    readonly text: string,
    readonly params: readonly Parameter[],
  ) {}
}

/**
 * A template tag that binds its values as parameters, so that they can never be read as SQL.
 * Another `sql` template is spliced in. Backslashes reach the engine as written.
 *
 * ```ts
 * db.query(sql`SELECT * FROM sales WHERE county = ${county} AND item IN UNNEST(${items})`);
 * ```
 */
export function sql(strings: TemplateStringsArray, ...values: readonly (Parameter | Sql)[]): Sql {
  const parts = strings.raw.map((part, at) => {
    const value = values[at];
    const hole = at === values.length ? "" : value instanceof Sql ? value.text : "?";
    return part.replace(/\\(`|\$(?=\{))/g, "$1") + hole;
  });
  return new Sql(
    parts.join(""),
    values.flatMap((value) => (value instanceof Sql ? value.params : [value])),
  );
}

/** What JSON cannot spell travels as an object whose one key is a NUL and a type's name. */
const tagged = (type: string, text: string) => `{"\\u0000${type}":"${text}"}`;

function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

function numberToJson(value: number): string {
  if (!Number.isFinite(value)) return tagged("FLOAT64", String(value));
  if (Object.is(value, -0)) return "-0.0";
  // Past 2^53 a whole number is a float's approximation, and must not pass for an exact INT64.
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? value.toExponential() : String(value);
}

/** @internal */
export function toJson(value: unknown, depth = 0): string {
  if (value === null || value === undefined) return "null";
  if (typeof value === "number") return numberToJson(value);
  if (typeof value === "bigint" || typeof value === "boolean") return String(value);
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object") throw invalid(`A ${typeof value} has no SQL type`);
  if (depth > MAX_DEPTH) throw invalid("A value is nested too deeply, or contains itself");
  if (Array.isArray(value)) return `[${Array.from(value, (item) => toJson(item, depth + 1)).join()}]`;
  if (value instanceof Uint8Array) return tagged("BYTES", toBase64(value));
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw invalid("An invalid Date has no SQL value");
    return tagged("TIMESTAMP", value.toISOString());
  }
  if (value instanceof Typed) throw invalid("typed() must wrap a whole parameter, not a part of one");
  if ("toJSON" in value && typeof value.toJSON === "function") return toJson(value.toJSON(), depth + 1);
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== "Object") throw invalid(`A ${kind} has no SQL type. Pass an array or a plain object.`);
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${toJson(member, depth + 1)}`);
  return `{${members.join()}}`;
}

/** @internal */
export function encodeParameters(params: object = []): object[] {
  const isPositional = Array.isArray(params);
  return Object.entries(params).map(([name, given]) => ({
    name: isPositional ? undefined : name,
    json: toJson(given instanceof Typed ? given.value : given),
    type: given instanceof Typed ? given.type : undefined,
  }));
}
