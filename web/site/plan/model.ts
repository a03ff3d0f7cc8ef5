// A plan as boxes and arrows: either its measured operators or its modelled stages.

import type { Insight, Operator, QueryPlan, Span, Stage } from "tabquery";
import { operatorsOf } from "../../shared/plan.js";

export type Level = "stages" | "operators";

export interface PlanNode {
  readonly id: string;
  readonly title: string;
  readonly subtitle: string;
  readonly ms: number;
  readonly rowsOut: number;
  readonly inputs: readonly string[];
  readonly spans: readonly Span[];
  readonly insights: readonly Insight[];
  readonly operator?: Operator;
  readonly stage?: Stage;
}

const spansOf = (operators: Operator[]): Span[] => operators.flatMap(({ span }) => span ?? []);

const shortName = (table: string): string => table.split(".").at(-1) ?? table;

function operatorNodes(plan: QueryPlan): PlanNode[] {
  return operatorsOf(plan.operators).map((operator) => ({
    id: String(operator.id),
    title: operator.name,
    subtitle: operator.scan ? shortName(operator.scan.table) : (operator.details[0] ?? ""),
    ms: operator.elapsedMs,
    rowsOut: operator.rowsOut,
    inputs: operator.inputs.map(({ id }) => String(id)),
    spans: spansOf([operator]),
    insights: plan.insights.filter((insight) => insight.operator === operator.id),
    operator,
  }));
}

export function stageNodes(plan: QueryPlan): PlanNode[] {
  const operators = operatorsOf(plan.operators);
  return plan.stages.map((stage) => {
    const own = operators.filter(({ id }) => stage.operators.includes(id));
    const tables = own.flatMap(({ scan }) => (scan ? shortName(scan.table) : []));
    const steps = stage.steps
      .map(({ kind }) => kind.toLowerCase().replaceAll("_", " "))
      .filter((kind) => !`read write ${stage.name.toLowerCase()}`.includes(kind));
    return {
      id: String(stage.id),
      title: stage.name,
      subtitle: [...new Set(tables.length ? tables : steps)].join(", "),
      ms: stage.slotMs,
      rowsOut: stage.recordsWritten,
      inputs: stage.inputStages.map(String),
      spans: spansOf(own),
      insights: plan.insights.filter((insight) => insight.stage === stage.id),
      stage,
    };
  });
}

export const nodesOf = (plan: QueryPlan, level: Level): PlanNode[] =>
  level === "stages" ? stageNodes(plan) : operatorNodes(plan);
