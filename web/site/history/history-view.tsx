// The jobs that have run, with the stored details of the chosen one.

import { CircleAlert, CircleCheck, CircleSlash, Columns2, History, SquareCode, Trash2, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Span } from "tabquery";
import { formatBytes, formatCount, formatDuration, formatInstant } from "../../shared/format.js";
import { contenderOf } from "../compare/comparison.js";
import { Editor } from "../editor/editor.js";
import { planPanels } from "../plan/panels.js";
import { bytesProcessed, Failure } from "../results/outcome.js";
import { describeSettings } from "../studio/settings.js";
import { Button, Empty, Facts, Scroll, Spinner } from "../ui/controls.js";
import { Confirm, useDialog } from "../ui/dialog.js";
import { Tabs } from "../ui/tabs.js";
import type { Job } from "../workspace/history.js";
import { useWorkspace } from "../workspace/workspace.js";

function statusOf({ end, error }: Job): [VNode, string] {
  if (!end) return [<Spinner key="icon" />, "Running"];
  if (!error) return [<CircleCheck key="icon" class="good" />, "Done"];
  if (error.reason === "stopped") return [<CircleSlash key="icon" class="muted" />, "Stopped"];
  return [<CircleAlert key="icon" class="bad" />, "Failed"];
}

const durationOf = ({ start, end, stats }: Job) => end && formatDuration(stats?.elapsedMs ?? end - start);

function JobDetails({ job, onClose }: { job: Job; onClose: () => void }): VNode {
  const { tabs } = useWorkspace();
  const [pointed, setPointed] = useState<readonly Span[]>();
  const { stats, settings = {}, error } = job;
  const isQuery = job.kind === "query";
  const facts = {
    Job: !isQuery && job.text,
    "Job ID": stats?.jobId,
    Statement: stats?.statementType,
    Started: formatInstant(job.start),
    Ended: job.end && formatInstant(job.end),
    Duration: durationOf(job),
    Rows: job.rowCount !== undefined && formatCount(stats?.numDmlAffectedRows ?? job.rowCount),
    "Bytes processed": stats && bytesProcessed(stats),
    "Bytes billed": stats && formatBytes(stats.totalBytesBilled),
    "Tables read": stats?.referencedTables?.join(", "),
    Settings: describeSettings(settings).join(" · "),
  };
  const information = () => (
    <Scroll label="Job information" class="padded stack">
      {error && <Failure error={error} />}
      <Facts facts={facts} />
    </Scroll>
  );
  return (
    <section class="fill detail" aria-label="Job details">
      <div class="toolbar">
        <h2>{isQuery ? "Query job" : "Load job"}</h2>
        <span class="push" />
        {isQuery && (
          <Button icon={SquareCode} onClick={() => tabs.openQuery({ sql: job.text, settings })}>
            Open as new query
          </Button>
        )}
        <Button icon={X} label="Close details" onClick={onClose} />
      </div>
      {isQuery && (
        <div class="job-sql">
          <Editor label="SQL of the job" value={job.text} highlights={pointed} />
        </div>
      )}
      <Tabs
        label="About the job"
        panels={{ "Job information": information, ...(isQuery && planPanels({ ...job, onPoint: setPointed })) }}
      />
    </section>
  );
}

export function HistoryView(): VNode {
  const workspace = useWorkspace();
  const [search, setSearch] = useState("");
  const [chosenId, choose] = useState<string>();
  const [ticked, setTicked] = useState<string[]>([]);
  const [dialog, show] = useDialog();
  const all = workspace.history.jobs.value;
  const jobs = all.filter(({ text }) => text.toLowerCase().includes(search.toLowerCase()));
  const chosen = all.find(({ id }) => id === chosenId);
  const [b, a] = all.filter(({ id }) => ticked.includes(id)).map(contenderOf);
  const tick = (id: string) =>
    setTicked(ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked.slice(-1), id]);
  const compare = () => {
    workspace.comparison.choose({ A: a, B: b });
    workspace.show("compare");
  };
  const clear = (onClose: () => void) => (
    <Confirm title="Clear the history" action="Clear" onConfirm={() => workspace.history.clear()} onClose={onClose}>
      This forgets every finished job and its plan. Tables stay as they are.
    </Confirm>
  );

  const row = (job: Job) => {
    const [icon, status] = statusOf(job);
    // A comment at the top says little once the lines are joined.
    const summary = job.text.replace(/^(\s*(--|#).*\n)+/, "").slice(0, 200);
    return (
      <tr key={job.id} class={job === chosen ? "selected" : undefined}>
        <td>
          {job.kind === "query" && (
            <input
              type="checkbox"
              aria-label={`Compare ${summary}`}
              checked={ticked.includes(job.id)}
              onChange={() => tick(job.id)}
            />
          )}
        </td>
        <td>
          <span class="row">
            {icon} {status}
          </span>
        </td>
        <th scope="row" class="stretch">
          <button type="button" class="link mono clip" onClick={() => choose(job.id)}>
            {summary || job.text}
          </button>
        </th>
        <td class="minor">{job.kind === "query" ? "Query" : "Load"}</td>
        <td class="number minor">{formatInstant(job.start).slice(0, -4)}</td>
        <td class="number minor">{job.end && formatInstant(job.end).slice(11, -4)}</td>
        <td class="number">
          {job.stop ? (
            <button type="button" class="link" onClick={job.stop}>
              Stop
            </button>
          ) : (
            durationOf(job)
          )}
        </td>
        <td class="number">
          {job.stats?.cacheHit ? (
            <span class="badge good">Cache hit</span>
          ) : (
            job.stats && formatBytes(job.stats.totalBytesProcessed)
          )}
        </td>
      </tr>
    );
  };

  return (
    <div class="fill">
      <div class="toolbar">
        <h1>Job history</h1>
        <input
          type="search"
          aria-label="Search the jobs"
          placeholder="Search"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <span class="push muted">{all.length > 1 && !a && "Tick two queries to compare them"}</span>
        <Button icon={Columns2} disabled={!a} onClick={compare}>
          Compare
        </Button>
        <Button kind="quiet" icon={Trash2} disabled={!all.length} onClick={() => show(clear)}>
          Clear
        </Button>
      </div>
      <div class="list-and-detail">
        {jobs.length ? (
          <Scroll label="Jobs">
            <table class="table">
              <thead>
                <tr>
                  <th>
                    <span class="unseen">Compare</span>
                  </th>
                  <th>Status</th>
                  <th>Job</th>
                  <th class="minor">Type</th>
                  <th class="number minor">Started (UTC)</th>
                  <th class="number minor">Ended</th>
                  <th class="number">Duration</th>
                  <th class="number">Processed</th>
                </tr>
              </thead>
              <tbody>{jobs.map(row)}</tbody>
            </table>
          </Scroll>
        ) : (
          <Empty icon={History} title={all.length ? "No job has this text" : "No jobs yet"}>
            {all.length ? "Try a shorter search." : "Run a query or load a file. Each job is kept here, with its plan."}
          </Empty>
        )}
        {chosen && <JobDetails key={chosen.id} job={chosen} onClose={() => choose(undefined)} />}
      </div>
      {dialog}
    </div>
  );
}
