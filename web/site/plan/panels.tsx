import { Workflow } from "lucide-preact";
import type { VNode } from "preact";
import type { QueryPlan, QueryStats } from "tabquery";
import { Empty } from "../ui/controls.js";
import { ExecutionDetails } from "./details.js";
import { PlanGraph, type PlanProps } from "./graph.js";

interface PlanPanelsProps extends Pick<PlanProps, "onPoint"> {
  plan?: QueryPlan;
  stats?: QueryStats;
}

/** The two tabs that show how a query ran, for `Tabs`. */
export function planPanels({
  plan,
  stats,
  onPoint,
}: PlanPanelsProps): Record<"Execution details" | "Execution graph", () => VNode> {
  const missing = () => (
    <Empty icon={Workflow} title={stats?.cacheHit ? "These results came from the cache" : "No plan"}>
      {stats?.cacheHit
        ? "Nothing ran, so there is no plan. Turn off cached results in the query's settings and run it again."
        : "No query ran in this job. Run a SELECT to see its plan."}
    </Empty>
  );
  return {
    "Execution details": plan ? () => <ExecutionDetails plan={plan} stats={stats} onPoint={onPoint} /> : missing,
    "Execution graph": plan ? () => <PlanGraph plan={plan} onPoint={onPoint} /> : missing,
  };
}
