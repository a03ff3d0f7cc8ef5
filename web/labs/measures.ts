// What a query took, in the figures that budgets and claims are stated in.

import type { Operator, QueryResult } from "tabquery";
import { formatBytes, formatCount } from "../shared/format.js";
import { operatorsOf } from "../shared/plan.js";
import type { Measure } from "./schema.js";

export type Measures = Record<Measure | "time", number>;

export function measure({ stats, plan }: QueryResult): Measures {
  const operators = plan ? operatorsOf(plan.operators) : [];
  const total = (of: (operator: Operator) => number) => operators.reduce((sum, operator) => sum + of(operator), 0);
  return {
    time: stats.elapsedMs,
    bytes: stats.totalBytesProcessed,
    rows: total(({ rowsIn }) => rowsIn),
    joined: total(({ name, rowsIn, rowsOut }) => (/join/i.test(name) ? rowsIn + rowsOut : 0)),
    shuffled: plan?.bytesShuffled ?? 0,
    busiest: Math.max(0, ...(plan?.stages.flatMap(({ recordsPerSlot }) => recordsPerSlot) ?? [])),
    stages: plan?.stages.length ?? 0,
  };
}

/** A line for each operator, as `Name: details`, and one for each insight, as `Insight: kind`. */
export const planText = ({ plan }: QueryResult): string =>
  [
    ...(plan ? operatorsOf(plan.operators) : []).map(({ name, details }) => `${name}: ${details.join("; ")}`),
    ...(plan?.insights ?? []).map(({ kind }) => `Insight: ${kind}`),
  ].join("\n");

export const MEASURE_NAMES: Record<Measure, [name: string, format: (figure: number) => string]> = {
  bytes: ["Bytes processed", formatBytes],
  rows: ["Rows handled by all steps of the plan", formatCount],
  joined: ["Rows into and out of joins", formatCount],
  shuffled: ["Bytes shuffled", formatBytes],
  busiest: ["Rows on the busiest slot", formatCount],
  stages: ["Stages", formatCount],
};
