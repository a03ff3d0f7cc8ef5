// Figures and values as text, the same on screen and in a terminal.

import type { Field, Value } from "tabquery";
import { toBase64 } from "./base64.js";

const counts = new Intl.NumberFormat("en-US");
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const threeDigits = (value: number): string => String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

export const formatCount = (count: number): string => counts.format(count);

export const formatCompact = (count: number): string => (count < 10_000 ? counts : compact).format(count);

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${formatCount(count)} ${count === 1 ? noun : nouns}`;

/** Binary units under their decimal names, as BigQuery's console has them. */
export function formatBytes(bytes: number): string {
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${threeDigits(bytes / 1024 ** power)} ${units[power]}`;
}

export function formatDuration(ms: number): string {
  if (ms < 10) return `${Number(ms.toFixed(1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${threeDigits(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** `2024-01-31 13:05:00 UTC`, from epoch milliseconds or ISO text. */
export const formatInstant = (instant: number | string): string =>
  `${new Date(instant).toISOString().slice(0, 19).replace("T", " ")} UTC`;

export const isRepeated = (field: Field): boolean => field.mode === "REPEATED";

export const isNumeric = (field: Field): boolean =>
  !isRepeated(field) && ["INT64", "FLOAT64", "NUMERIC", "BIGNUMERIC"].includes(field.type);

/** A field's type as it is written in SQL, with a struct's fields left out. */
export function typeName(field: Field): string {
  const name = field.rangeElementType ? `RANGE<${field.rangeElementType.type}>` : field.type;
  return isRepeated(field) ? `ARRAY<${name}>` : name;
}

/** JSON that keeps every digit of a large integer. With `indent`, one member a line. */
export function toJson(value: Value | undefined, indent = "", margin = ""): string {
  if (value === null || value === undefined) return "null";
  if (value instanceof Uint8Array) return `"${toBase64(value)}"`;
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== "object") return JSON.stringify(value);
  const inner = margin + indent;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const members = Array.isArray(value)
    ? value.map((item) => toJson(item, indent, inner))
    : Object.entries(value).map(
        ([key, item]) => `${JSON.stringify(key)}:${indent && " "}${toJson(item, indent, inner)}`,
      );
  if (!indent || !members.length) return `${open}${members.join(",")}${close}`;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${margin}${close}`;
}

/** A value in full, as one cell of a table. */
export function formatValue(value: Value | undefined, field: Field): string {
  if (value === null || value === undefined) return "NULL";
  if (value instanceof Uint8Array) return toBase64(value);
  if (field.type === "RANGE" && !isRepeated(field)) {
    const { start, end } = value as Record<string, string | null>;
    return `[${start ?? "UNBOUNDED"}, ${end ?? "UNBOUNDED"})`;
  }
  if (typeof value === "object") return toJson(value);
  if (field.type === "TIMESTAMP") return String(value).replace("T", " ").replace("Z", " UTC");
  if (field.type === "FLOAT64" && /^-?\d+$/.test(String(value))) return `${value}.0`;
  return String(value);
}

/** Text that a spreadsheet would run as a formula gets a quote before it. */
export const escapeFormula = (text: string): string => text.replace(/^(?=[\t\r]|\s*[=+\-@])/, "'");

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
