// What the two elements draw, from the console's own parts.

import { Play, RotateCcw, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { QueryPlan, Span } from "tabquery";
import { Editor } from "../site/editor/editor.js";
import { planPanels } from "../site/plan/panels.js";
import { Failure, ResultRows, Running, Summary } from "../site/results/outcome.js";
import { Button, Scroll } from "../site/ui/controls.js";
import { RUN_KEYS } from "../site/ui/keys.js";
import { Tabs } from "../site/ui/tabs.js";
import type { Run } from "../site/workspace/run.js";
import { resetData, runIn } from "./session.js";

interface ViewProps {
  element: Element;
  sql: string;
  /** A plan viewer cannot be edited, and shows no rows. */
  isPlanViewer: boolean;
  /** A plan that was made elsewhere, shown until the query is run here. */
  plan?: QueryPlan;
}

export function QueryBox({ element, sql: original, isPlanViewer, plan: given }: ViewProps): VNode {
  const [edited, setEdited] = useState<string>();
  const [run, setRun] = useState<Run>();
  const [pointed, onPoint] = useState<readonly Span[]>();
  const sql = edited ?? original;
  const { result, error } = run?.outcome.value ?? {};
  const start = () => run?.isRunning || setRun(runIn(element, sql));
  function reset(): void {
    run?.stop();
    resetData();
    setEdited(undefined);
    setRun(undefined);
  }
  const plan = run ? (result?.plan ?? error?.plan) : given;
  const { "Execution graph": graph, "Execution details": details } = planPanels({
    plan,
    stats: result?.stats,
    onPoint,
  });
  const panels = {
    Results: !isPlanViewer && result && (() => <ResultRows result={result} />),
    Plan: plan && graph,
    Details: plan && details,
  };

  return (
    <div class="card">
      {(sql || !isPlanViewer) && (
        <Editor
          label="SQL"
          value={sql}
          highlights={!run || run.sql === sql ? pointed : undefined}
          onChange={isPlanViewer ? undefined : setEdited}
          onRun={start}
        />
      )}
      {!given && (
        <div class="toolbar">
          <Button
            kind={run?.isRunning ? undefined : "primary"}
            icon={run?.isRunning ? Square : Play}
            title={RUN_KEYS}
            onClick={() => (run?.isRunning ? run.stop() : start())}
          >
            {run?.isRunning ? "Stop" : isPlanViewer ? "Show plan" : "Run"}
          </Button>
          {!isPlanViewer && (
            <Button kind="quiet" icon={RotateCcw} title="Restore this query, and the page's tables" onClick={reset}>
              Reset
            </Button>
          )}
          <span class="push" />
          {result && <Summary result={result} />}
        </div>
      )}
      {run?.isRunning && <Running run={run} />}
      {error && (
        <Scroll label="Error" class="padded">
          <Failure error={error} />
        </Scroll>
      )}
      {(result || plan) && (
        <div class="output" style={{ "--rows": result?.rowCount || 3 }}>
          <Tabs label="Output" panels={panels} />
        </div>
      )}
    </div>
  );
}
