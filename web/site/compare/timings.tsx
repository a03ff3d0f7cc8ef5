// Repeated timings: their middle, their spread, and whether two sets can be told apart.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a run is known only by its position

import type { VNode } from "preact";
import { formatDuration, plural } from "../../shared/format.js";

export function median(timings: readonly number[]): number {
  const sorted = timings.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

/** Names a winner only if its slowest run beat the other's fastest. */
export function describeTimings(a: readonly number[], b: readonly number[]): string {
  const wins = (one: readonly number[], other: readonly number[]) => Math.max(...one) < Math.min(...other);
  if (!wins(a, b) && !wins(b, a)) return "Their times overlap, so neither is clearly faster.";
  const [winner, fast, slow] = wins(a, b) ? ["A", a, b] : ["B", b, a];
  return `${winner} is ${(median(slow) / Math.max(median(fast), 0.1)).toFixed(1)}× as fast.`;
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
