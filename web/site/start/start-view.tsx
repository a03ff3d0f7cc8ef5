// The first page: start a lab, load a file, or see one question answered from two designs.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a load is known only by its position

import { ChartNoAxesGantt, FileUp, Gauge, Play, Sparkles, Workflow } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { CompareView } from "../compare/compare-view.js";
import { Comparison } from "../compare/comparison.js";
import { Failure } from "../results/outcome.js";
import { Button, ProgressBar } from "../ui/controls.js";
import { DropZone, useDrop } from "../ui/files.js";
import { Run } from "../workspace/run.js";
import { useWorkspace, type Workspace } from "../workspace/workspace.js";
import { LoadReport, useQuickLoad } from "./quick-load.js";
import { DENORMALIZED, hasSample, RELATIONAL, SAMPLE_SQL } from "./sample.js";

const PROMISES = [
  [
    Gauge,
    "Know the cost first",
    "The editor counts the bytes that a query will process, by BigQuery's rules, while you type.",
  ],
  [
    Workflow,
    "See how it ran",
    "Every query draws its plan: stages, rows, skew, and the columns and partitions that it skipped.",
  ],
  [
    ChartNoAxesGantt,
    "Watch it over time",
    "Schedule queries, wind a simulated clock forward, and follow your tables on a dashboard.",
  ],
] as const;

/** Kept apart from the Compare view's own queries, and for as long as the workspace is. */
const samples = new WeakMap<Workspace, Comparison>();

/** `children` are further cards, before its own two. */
export function StartView({ children }: { children?: ComponentChildren }): VNode {
  const workspace = useWorkspace();
  const [loads, load] = useQuickLoad();
  const [generation, setGeneration] = useState<Run>();
  const [comparison, setComparison] = useState(samples.get(workspace));
  const stage = useRef<HTMLDivElement>(null);
  const isGenerated = hasSample(workspace.catalog.value);
  const error = generation?.outcome.value?.error;
  const reveal = () => stage.current?.scrollIntoView({ block: "end" });
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a comparison that has just begun is scrolled to
  useEffect(() => {
    if (comparison?.stopper.peek()) reveal();
  }, [comparison]);

  async function runSample(): Promise<void> {
    if (!isGenerated) {
      const run = new Run(SAMPLE_SQL, (call) => workspace.query(SAMPLE_SQL, { ...call, profile: false }));
      setGeneration(run);
      if ((await run.finished).error) return;
    }
    const sample = samples.get(workspace) ?? new Comparison(workspace);
    samples.set(workspace, sample);
    sample.choose({ A: RELATIONAL, B: DENORMALIZED });
    sample.run();
    setComparison(sample);
    reveal();
  }

  return (
    <div class="scroll start" {...useDrop(load)}>
      <div class="welcome">
        <h1>A data warehouse in this tab</h1>
        <p class="lead">
          Write GoogleSQL, as in BigQuery, and see what each query costs and how it runs. There is no account and no
          bill, and your data never leaves this device.
        </p>
        <div class="ways">
          {children}
          <section class="card way">
            <h2>
              <Sparkles /> Try the sample
            </h2>
            <p class="muted">
              Generate 500,000 synthetic liquor sales, then ask one question of a relational schema and of its
              denormalized twin, side by side.
            </p>
            {error && <Failure error={error} />}
            {generation?.isRunning ? (
              <div class="row" role="status">
                Generating
                <ProgressBar label="Generating the sample" progress={undefined} />
                <Button onClick={() => generation.stop()}>Stop</Button>
              </div>
            ) : (
              <div class="row wrap">
                <Button icon={Play} onClick={runSample}>
                  {isGenerated ? "Compare the two queries" : "Generate and compare"}
                </Button>
                <Button kind="quiet" onClick={() => workspace.show("query")}>
                  Open the editor
                </Button>
              </div>
            )}
          </section>
          <section class="card way">
            <h2>
              <FileUp /> Bring your own data
            </h2>
            <p class="muted">
              CSV, JSON, Parquet or Arrow. Each file becomes a table, with its columns and types detected.
            </p>
            <DropZone multiple onFiles={load}>
              Drop files here
            </DropZone>
            {loads.map((load, at) => (
              <LoadReport key={at} load={load} />
            ))}
          </section>
        </div>
        {!comparison && (
          <div class="promises">
            {PROMISES.map(([Icon, title, text]) => (
              <div key={title}>
                <h2 class="row">
                  <Icon class="muted" /> {title}
                </h2>
                <p class="muted">{text}</p>
              </div>
            ))}
          </div>
        )}
        <p class="small-print muted">
          Tabquery is open source, and not affiliated with Google. BigQuery is a trademark of Google LLC.
        </p>
      </div>
      {comparison && (
        <div ref={stage} class="sample">
          <div class="card fill">
            <CompareView comparison={comparison} heading={<h2>One question, two schemas</h2>} />
          </div>
        </div>
      )}
    </div>
  );
}
