// Whether two results hold the same answer.

import type { Value } from "tabquery";
import { formatCount, plural, toJson } from "../../shared/format.js";
import type { Rows } from "../results/columns.js";

export interface Verdict {
  readonly isEqual: boolean;
  readonly message: string;
}

/** Between two slices, the page gets to draw. */
const SLICE_MS = 30;
const CELLS_PER_STEP = 5000;

/** Sums differ in their last bits with the order of adding, so fractions are compared on their first 32. */
function rounded(value: Value): Value {
  if (Array.isArray(value)) return value.map(rounded);
  if (value && typeof value === "object" && !(value instanceof Uint8Array)) return Object.values(value).map(rounded);
  if (typeof value !== "number" || !Number.isFinite(value)) return value;
  const unit = Math.min(2 ** (Math.floor(Math.log2(Math.abs(value))) - 32), 1);
  return unit ? Math.round(value / unit) * unit : value;
}

/** Compares rows in any order, and columns by position. */
export async function compareAnswers(a: Rows, b: Rows, signal?: AbortSignal): Promise<Verdict> {
  const differ = (how: string): Verdict => ({ isEqual: false, message: `The answers differ: ${how}.` });
  if (a.schema.length !== b.schema.length)
    return differ(`${plural(a.schema.length, "column")} against ${b.schema.length}`);
  if (a.rowCount !== b.rowCount) return differ(`${plural(a.rowCount, "row")} against ${formatCount(b.rowCount)}`);

  /** For each row met so far, how many more times A has it than B. */
  const surplus = new Map<string, number>();
  const count = (key: string, by: number) => {
    const total = (surplus.get(key) ?? 0) + by;
    if (total) surplus.set(key, total);
    else surplus.delete(key);
  };
  let isSameOrder = true;
  const step = Math.ceil(CELLS_PER_STEP / a.schema.length);
  for (let start = 0, pause = performance.now() + SLICE_MS; start < a.rowCount; start += step) {
    const others = b.values(start, start + step);
    for (const [at, row] of a.values(start, start + step).entries()) {
      const [left, right] = [toJson(rounded(row)), toJson(rounded(others[at] ?? null))];
      if (left === right) continue;
      isSameOrder = false;
      count(left, 1);
      count(right, -1);
    }
    if (performance.now() < pause) continue;
    await new Promise((resolve) => setTimeout(resolve));
    signal?.throwIfAborted();
    pause = performance.now() + SLICE_MS;
  }
  let unmatched = 0;
  for (const total of surplus.values()) unmatched += Math.max(total, 0);
  if (unmatched)
    return differ(
      `${formatCount(unmatched)} of ${plural(a.rowCount, "row")} in A ${unmatched === 1 ? "is" : "are"} not in B`,
    );
  return {
    isEqual: true,
    message: isSameOrder ? "The answers are equal." : "The answers are equal, in a different order.",
  };
}
