// A row for each stage: the average and the slowest slot in each phase, and how the rows fall on the slots.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a slot is known only by its position

import { ChevronDown, ChevronRight } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Stage } from "tabquery";
import { formatCompact, formatCount, formatDuration, plural } from "../../shared/format.js";
import type { PlanProps } from "./graph.js";
import { type PlanNode, stageNodes } from "./model.js";
import { Steps } from "./node-facts.js";

const PHASES = { Wait: "wait", Read: "read", Compute: "compute", Write: "write" } as const;

function PhaseBars({ stage, phase }: { stage: Stage; phase: (typeof PHASES)[keyof typeof PHASES] }): VNode {
  const bar = (kind: "Avg" | "Max") => (
    <span class={`phase-bar ${kind.toLowerCase()}`}>
      <span aria-hidden="true">
        <i style={{ width: `${stage[`${phase}Ratio${kind}`] * 100}%` }} />
      </span>
      {formatDuration(stage[`${phase}Ms${kind}`])}
    </span>
  );
  return (
    <>
      {bar("Avg")}
      {bar("Max")}
    </>
  );
}

function Slots({ records }: { records: readonly number[] }): VNode {
  const most = Math.max(...records, 0);
  const label = `${plural(records.length, "slot")}, the busiest with ${plural(most, "row")}`;
  return (
    <span class="row" title={label}>
      <svg
        class="slots"
        role="img"
        aria-label={label}
        viewBox={`0 0 ${Math.max(records.length, 12)} 1`}
        preserveAspectRatio="none"
      >
        {records.map((count, slot) => {
          const height = Math.max(count / (most || 1), 0.03);
          return <rect key={slot} x={slot} y={1 - height} width={0.8} height={height} />;
        })}
      </svg>
      <small class="muted">
        {plural(records.length, "slot")}
        <br />
        max {formatCompact(most)}
      </small>
    </span>
  );
}

function StageRows({ node, onPoint }: { node: PlanNode } & Pick<PlanProps, "onPoint">): VNode | null {
  const [isOpen, setOpen] = useState(false);
  const { stage } = node;
  if (!stage) return null;
  return (
    <>
      <tr onPointerEnter={() => onPoint?.(node.spans)} onPointerLeave={() => onPoint?.([])}>
        <th scope="row">
          <button type="button" class="row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? <ChevronDown /> : <ChevronRight />}
            <span>
              <b>{stage.name}</b> {node.insights.length > 0 && <span class="badge warn">Insight</span>}
              {stage.status !== "COMPLETE" && <span class="badge">{stage.status.toLowerCase()}</span>}
              <small class="muted clip">{node.subtitle}</small>
            </span>
          </button>
        </th>
        <td class="phase-names muted">
          avg
          <br />
          max
        </td>
        {Object.values(PHASES).map((phase) => (
          <td key={phase}>
            <PhaseBars stage={stage} phase={phase} />
          </td>
        ))}
        <td>
          <Slots records={stage.recordsPerSlot} />
        </td>
        <td class="number">{formatCount(stage.recordsRead)}</td>
        <td class="number">{formatCount(stage.recordsWritten)}</td>
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={9}>
            <Steps stage={stage} />
          </td>
        </tr>
      )}
    </>
  );
}

export function StageTable({ plan, onPoint }: PlanProps): VNode {
  return (
    <table class="table stages" aria-label="Stages">
      <thead>
        <tr>
          <th colSpan={2}>Stage</th>
          {Object.keys(PHASES).map((name) => (
            <th key={name}>{name}</th>
          ))}
          <th>Rows per slot</th>
          <th class="number">Rows in</th>
          <th class="number">Rows out</th>
        </tr>
      </thead>
      <tbody>
        {stageNodes(plan).map((node) => (
          <StageRows key={node.id} node={node} onPoint={onPoint} />
        ))}
      </tbody>
    </table>
  );
}
