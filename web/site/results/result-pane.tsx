// Everything about one run, in tabs.

import { Play } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import type { Span } from "tabquery";
import { planPanels } from "../plan/panels.js";
import { Empty, Scroll } from "../ui/controls.js";
import { RUN_KEYS } from "../ui/keys.js";
import { Tabs } from "../ui/tabs.js";
import type { Run } from "../workspace/run.js";
import { ChartView } from "./chart.js";
import { Downloads } from "./downloads.js";
import { JsonView } from "./json.js";
import { Failure, ResultRows, Running, Summary } from "./outcome.js";

interface ResultPaneProps {
  run: Run | undefined;
  /** Told which parts of the run's SQL the plan points at. */
  onPoint?: (spans: readonly Span[]) => void;
  aside?: ComponentChildren;
}

export function ResultPane({ run, onPoint, aside }: ResultPaneProps): VNode {
  if (!run) {
    return (
      <Empty icon={Play} title="No results yet">
        Write a query and press Run, or {RUN_KEYS}. Its rows, cost and plan appear here.
      </Empty>
    );
  }
  const { result, error } = run.outcome.value ?? {};
  // The tabs stay while a query runs, so that the chosen one shows the next result too.
  const waiting = () => <Running run={run} />;
  const hasRows = !!result?.rowCount;
  const failure = () => (
    <Scroll label="Error" class="padded">
      {error && <Failure error={error} />}
    </Scroll>
  );
  const plans = planPanels({ plan: result?.plan ?? error?.plan, stats: result?.stats, onPoint });
  const panels = run.isRunning
    ? { Results: waiting, JSON: waiting, Chart: waiting, "Execution details": waiting, "Execution graph": waiting }
    : {
        Results: result ? () => <ResultRows result={result} /> : failure,
        JSON: hasRows && (() => <JsonView result={result} />),
        Chart: hasRows && (() => <ChartView rows={result} />),
        ...((result || error?.plan) && plans),
      };
  const tools = (
    <>
      {result && <Summary result={result} />}
      {error?.plan && <span class="badge warn">{error.reason === "stopped" ? "Stopped" : "Failed"} part way</span>}
      {hasRows && <Downloads result={result} />}
      {aside}
    </>
  );
  return <Tabs label="Results" panels={panels} aside={tools} />;
}
