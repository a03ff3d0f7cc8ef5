// Two queries side by side.

import { Columns2, Equal, EqualNot, History, Play, Settings2, Square } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Span } from "tabquery";
import { formatBytes, formatCount, formatDuration, plural } from "../../shared/format.js";
import { CheckedEditor } from "../editor/checked-editor.js";
import { planPanels } from "../plan/panels.js";
import { bytesProcessed, Failure, ResultRows, Running } from "../results/outcome.js";
import { SettingsDialog } from "../studio/settings.js";
import { Button, Empty, Figure, Scroll, Spinner } from "../ui/controls.js";
import { useDialog } from "../ui/dialog.js";
import { SelectField } from "../ui/fields.js";
import { Menu } from "../ui/menu.js";
import { remembered } from "../ui/remembered.js";
import { Splitter } from "../ui/splitter.js";
import { Tabs } from "../ui/tabs.js";
import type { Job } from "../workspace/history.js";
import { useWorkspace } from "../workspace/workspace.js";
import { type Comparison, contenderOf, type Side } from "./comparison.js";
import { describeTimings, median, Spread } from "./timings.js";

const RECENT_JOBS = 15;
const editorHeight = remembered("compare-editor-height", 196);

function Measurements(props: { comparison: Comparison; side: Side; onPoint: (spans: readonly Span[]) => void }): VNode {
  const { comparison, side, onPoint } = props;
  const longest = Math.max(...comparison.sides.flatMap(({ timings }) => timings.value));
  const job = useWorkspace().history.jobs.value.find(({ id }) => id === side.contender.value.jobId);
  const run = side.run.value;
  if (run?.isRunning) return <Running run={run} />;
  const result = run?.outcome.value?.result;
  const error = run ? run.outcome.value?.error : job?.error;
  const { stats, rowCount, plan }: Partial<Job> =
    (run ? (result ?? { plan: run.outcome.value?.error?.plan }) : job) ?? {};
  if (!stats && !error) {
    return (
      <Empty icon={Columns2} title="Not run yet">
        Write a query above or take one from the history, then press Run both.
      </Empty>
    );
  }
  const timings = side.timings.value;
  const plans = planPanels({ plan, stats, onPoint });
  const failure = (
    <Scroll label="Error" class="padded">
      {error && <Failure error={error} />}
    </Scroll>
  );
  if (!stats && !plan) return failure;
  return (
    <>
      {stats && (
        <div class="side-figures">
          <dl class="figures">
            <Figure name={timings.length ? "Median time" : "Time"}>
              {formatDuration(timings.length ? median(timings) : stats.elapsedMs)}
            </Figure>
            <Figure name="Processed">{bytesProcessed(stats)}</Figure>
            <Figure name="Billed">{formatBytes(stats.totalBytesBilled)}</Figure>
            <Figure name="Rows">{formatCount(rowCount ?? 0)}</Figure>
            {plan && <Figure name="Stages">{plan.stages.length}</Figure>}
          </dl>
          {timings.length ? (
            <Spread timings={timings} longest={longest} />
          ) : (
            <div class="spread muted">{run ? "One run" : "As recorded in the history"}</div>
          )}
        </div>
      )}
      <Tabs
        label={`Query ${side.letter}`}
        choice={comparison.tab}
        panels={{
          Error: error && (() => failure),
          "Execution graph": plans["Execution graph"],
          "Execution details": plans["Execution details"],
          Results: result && (() => <ResultRows result={result} />),
        }}
      />
    </>
  );
}

function SideView({ comparison, side }: { comparison: Comparison; side: Side }): VNode {
  const { history } = useWorkspace();
  const [pointed, setPointed] = useState<readonly Span[]>();
  const [dialog, show] = useDialog();
  const { title, sql, settings, jobId } = side.contender.value;
  const queries = history.jobs.value.filter(({ kind, end }) => kind === "query" && end);
  const measuredSql = side.run.value?.sql ?? queries.find(({ id }) => id === jobId)?.text;
  const recent = queries.slice(0, RECENT_JOBS).map((job, at) => ({
    label: `${at + 1}. ${job.text.replace(/\s+/g, " ").slice(0, 60)}`,
    action: () => comparison.choose({ [side.letter]: contenderOf(job) }),
  }));
  const rulesOff = settings.disabledRules?.length;
  const openSettings = () =>
    show((onClose) => (
      <SettingsDialog
        isForReading
        settings={settings}
        onSave={(settings) => side.change({ settings })}
        onClose={onClose}
      />
    ));
  return (
    <section class="side fill" aria-label={`Query ${side.letter}`}>
      <div class="side-title row">
        <span class="letter">{side.letter}</span>
        <strong class="clip">{title || `Query ${side.letter}`}</strong>
        {!!rulesOff && <span class="badge warn">{plural(rulesOff, "rule")} off</span>}
        {measuredSql !== undefined && measuredSql !== sql && <span class="badge warn">Edited since it ran</span>}
        <span class="push" />
        {recent.length > 0 && (
          <Menu icon={History} label={`Take query ${side.letter} from the history`} items={recent} />
        )}
        <Button icon={Settings2} label={`Settings of query ${side.letter}`} onClick={openSettings} />
      </div>
      <div class="query-editor" style={{ height: `${editorHeight.value}px` }}>
        <CheckedEditor
          label={`SQL of query ${side.letter}`}
          placeholder="Write a SELECT"
          value={sql}
          settings={settings}
          highlights={measuredSql === sql ? pointed : undefined}
          onChange={(sql) => side.change({ sql })}
          onRun={() => comparison.run()}
        />
      </div>
      <Splitter
        label={`Height of editor ${side.letter}`}
        pane="above"
        size={editorHeight}
        min={80}
        max={Math.max(innerHeight - 320, 200)}
      />
      <Measurements side={side} comparison={comparison} onPoint={setPointed} />
      {dialog}
    </section>
  );
}

/** Fills its parent, which must be a column of known height. */
export function CompareView({ comparison, heading }: { comparison: Comparison; heading: ComponentChildren }): VNode {
  const { sides, repeats } = comparison;
  const [a, b] = sides;
  const verdict = comparison.verdict.value;
  const isRunning = !!comparison.stopper.value;
  return (
    <div class="fill compare">
      <div class="toolbar">
        {heading}
        <div class="row verdict" role="status">
          {verdict && (
            <span class={`badge ${verdict.isEqual ? "good" : "warn"}`}>
              {verdict.isEqual ? <Equal /> : <EqualNot />}
              {verdict.message}
            </span>
          )}
          {isRunning ? <Spinner /> : b.timings.value.length > 1 && describeTimings(a.timings.value, b.timings.value)}
        </div>
        <span class="push" />
        <SelectField
          label="Timed runs"
          options={["3", "5", "10", "20"]}
          value={String(repeats.value)}
          onChange={(count) => {
            repeats.value = Number(count);
          }}
        />
        <Button
          kind={isRunning ? undefined : "primary"}
          icon={isRunning ? Square : Play}
          disabled={!isRunning && sides.some(({ contender }) => !contender.value.sql.trim())}
          onClick={() => (isRunning ? comparison.stop() : comparison.run())}
        >
          {isRunning ? "Stop" : "Run both"}
        </Button>
      </div>
      <div class="sides">
        {sides.map((side) => (
          <SideView key={side.letter} comparison={comparison} side={side} />
        ))}
      </div>
    </div>
  );
}
