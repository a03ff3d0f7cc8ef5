// The figures of one operator or stage, and the insights about it.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a step is known only by its position

import type { VNode } from "preact";
import type { Insight, InsightKind, Operator, Stage } from "tabquery";
import { formatBytes, formatCount, formatDuration } from "../../shared/format.js";
import { Facts, Notice } from "../ui/controls.js";
import { Prose } from "../ui/prose.js";
import type { PlanNode } from "./model.js";

const INSIGHT_TITLES: Record<InsightKind, string> = {
  joinExplosion: "Join explosion",
  skew: "Skew",
  lateFilter: "Late filter",
  slowUdf: "Slow function",
  slowExpression: "Slow expression",
  singleSlot: "One slot does the work",
};

export function InsightNotice({ insight, stage }: { insight: Insight; stage?: string }): VNode {
  return (
    <Notice kind="warning">
      <b>
        {INSIGHT_TITLES[insight.kind]}
        {stage && ` in ${stage}`}.
      </b>{" "}
      <Prose text={insight.message} />
      {insight.keys.map(({ key, rows }) => (
        <p key={key} class="mono">
          {key}: {rows.filter(Boolean).map(formatCount).join(" × ")} rows
        </p>
      ))}
    </Notice>
  );
}

export function Steps({ stage }: { stage: Stage }): VNode {
  return (
    <dl class="facts steps mono">
      {stage.steps.flatMap(({ kind, substeps }, at) => [
        <dt key={at}>{kind}</dt>,
        <dd key={`${at}:`}>{substeps.join("\n")}</dd>,
      ])}
    </dl>
  );
}

const operatorFacts = (operator: Operator) => ({
  Time: formatDuration(operator.elapsedMs),
  "Rows in": formatCount(operator.rowsIn),
  "Rows out": formatCount(operator.rowsOut),
  "Rows expected": operator.estimatedRows !== null && formatCount(Math.round(operator.estimatedRows)),
  "Rows skipped": operator.rowsSkipped > 0 && formatCount(operator.rowsSkipped),
  "Peak memory": operator.peakMemoryBytes > 0 && formatBytes(operator.peakMemoryBytes),
  Distribution: operator.distribution && `${operator.distribution} (modelled)`,
});

const stageFacts = (stage: Stage) => ({
  "Records read": formatCount(stage.recordsRead),
  "Records written": formatCount(stage.recordsWritten),
  "Slots (modelled)": formatCount(stage.parallelInputs),
  "Slot time (modelled)": formatDuration(stage.slotMs),
  "Shuffled (modelled)": formatBytes(stage.shuffleOutputBytes),
});

export function NodeFacts({ node: { operator, stage, insights } }: { node: PlanNode }): VNode {
  return (
    <div class="stack">
      {insights.map((insight) => (
        <InsightNotice key={insight.message} insight={insight} />
      ))}
      {operator && <Facts facts={operatorFacts(operator)} />}
      {!!operator?.details.length && <pre class="code-block">{operator.details.join("\n")}</pre>}
      {stage && <Facts facts={stageFacts(stage)} />}
      {stage && <Steps stage={stage} />}
    </div>
  );
}
