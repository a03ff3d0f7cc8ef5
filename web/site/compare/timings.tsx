// Repeated timings: their middle, their spread, and whether two sets can be told apart.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a run is known only by its position

import type { VNode } from "preact";
import { formatDuration, plural } from "../../shared/format.js";

/** The finest step of a browser's clock. */
const TICK_MS = 0.1;

function quantile(timings: readonly number[], share: number): number {
  const sorted = timings.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  return ((sorted[Math.floor(at)] ?? 0) + (sorted[Math.ceil(at)] ?? 0)) / 2;
}

export const median = (timings: readonly number[]): number => quantile(timings, 0.5);

/** Names a winner only if the middle half of its runs beat the middle half of the other's by a tenth. */
export function describeTimings(a: readonly number[], b: readonly number[]): string {
  const wins = (one: readonly number[], other: readonly number[]) =>
    quantile(one, 0.75) * 1.1 + TICK_MS < quantile(other, 0.25);
  if (!wins(a, b) && !wins(b, a)) return "Neither is clearly faster.";
  const [winner, fast, slow] = wins(a, b) ? ["A", a, b] : ["B", b, a];
  return `${winner} is ${(median(slow) / Math.max(median(fast), TICK_MS)).toFixed(1)}× as fast.`;
}

/** A dot for each run, on a scale from 0 to `longest`. */
export function Spread({ timings, longest }: { timings: readonly number[]; longest: number }): VNode {
  const at = (ms: number) => `${(ms / (longest || 1)) * 100}%`;
  return (
    <div class="spread row">
      <svg aria-hidden="true">
        <rect width="100%" height="8" rx="4" />
        <rect class="median" width={at(median(timings))} height="8" rx="4" />
        {timings.map((ms, run) => (
          <circle key={run} cx={at(ms)} cy="4" r="3" />
        ))}
      </svg>
      <span class="muted">
        {formatDuration(Math.min(...timings))} to {formatDuration(Math.max(...timings))} in{" "}
        {plural(timings.length, "uncached run")}
      </span>
    </div>
  );
}
