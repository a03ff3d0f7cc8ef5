import type { VNode } from "preact";
import type { QueryStats } from "tabquery";
import { formatBytes, formatDuration } from "../../shared/format.js";
import { operatorsOf } from "../../shared/plan.js";
import { Facts, Figure, Scroll } from "../ui/controls.js";
import type { PlanProps } from "./graph.js";
import { InsightNotice } from "./node-facts.js";
import { ScanPicture } from "./reads.js";
import { StageTable } from "./stages.js";

export function ExecutionDetails({ plan, stats, onPoint }: PlanProps & { stats?: QueryStats }): VNode {
  // A table that is read twice in the same way is drawn once.
  const scans = new Map(
    operatorsOf(plan.operators).flatMap(({ scan }) => (scan ? [[JSON.stringify(scan), scan]] : [])),
  );
  return (
    <Scroll label="Execution details" class="padded stack execution">
      <dl class="figures">
        <Figure name="Elapsed time" note="measured">
          {formatDuration(stats?.elapsedMs ?? plan.elapsedMs)}
        </Figure>
        <Figure name="Slot time consumed" note="modelled">
          {formatDuration(plan.totalSlotMs)}
        </Figure>
        <Figure name="Bytes shuffled" note="modelled">
          {formatBytes(plan.bytesShuffled)}
        </Figure>
        <Figure name="Bytes spilled" note="modelled">
          {formatBytes(plan.bytesSpilled)}
        </Figure>
        {stats && <Figure name="Bytes billed">{formatBytes(stats.totalBytesBilled)}</Figure>}
      </dl>
      {plan.insights.map((insight) => (
        <div
          key={insight.message}
          onPointerEnter={() => onPoint?.(insight.span ? [insight.span] : [])}
          onPointerLeave={() => onPoint?.([])}
        >
          <InsightNotice insight={insight} stage={plan.stages.find(({ id }) => id === insight.stage)?.name} />
        </div>
      ))}
      <h2>
        Stages{" "}
        <span class="muted">
          Measured rows and times, spread over modelled slots. A maximum far above its average means skew.
        </span>
      </h2>
      <div class="scroll">
        <StageTable plan={plan} onPoint={onPoint} />
      </div>
      {scans.size > 0 && (
        <h2>
          Data read{" "}
          <span class="muted">
            Columns run across, as wide as they are large, and partitions down. Solid is read, hatched is skipped.
          </span>
        </h2>
      )}
      {[...scans].map(([key, scan]) => (
        <ScanPicture key={key} scan={scan} />
      ))}
      {plan.rules.length > 0 && <h2>Optimizer rules that changed the plan</h2>}
      <Facts facts={Object.fromEntries(plan.rules.map(({ name, why }) => [name, why]))} />
    </Scroll>
  );
}
