// A run on its way, and what it came to. The console and the custom elements both show these.

import { CircleCheck, TableProperties } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ErrorReason, QueryResult, QueryStats } from "tabquery";
import { formatBytes, formatCount, formatDuration, plural } from "../../shared/format.js";
import { Empty, Notice, ProgressBar } from "../ui/controls.js";
import type { Run } from "../workspace/run.js";
import { Grid } from "./grid.js";

const NEXT_STEPS: Partial<Record<ErrorReason, string>> = {
  invalidQuery: "Correct the SQL and run it again.",
  notFound: "Check the name and its dataset. Names of tables and datasets are case-sensitive.",
  duplicate: "Choose another name, or replace what is there.",
  bytesBilledLimitExceeded: "Read fewer columns or partitions, or raise the limit in the query's settings.",
  resourcesExceeded: "Filter or aggregate earlier, so that less has to be held at once.",
  unsupported: "This is valid in BigQuery, but Tabquery cannot run it. Try another way to write it.",
  internalError: "This is a fault in Tabquery. Please report it, with the query.",
};

export function Failure({ error }: { error: { reason?: ErrorReason; message: string } }): VNode {
  if (error.reason === "stopped") return <Notice kind="warning">Stopped. Run it again when you are ready.</Notice>;
  return (
    <Notice kind="error">
      <p class="mono">{error.message}</p>
      {error.reason && <p class="muted">{NEXT_STEPS[error.reason]}</p>}
    </Notice>
  );
}

export function Running({ run }: { run: Run }): VNode {
  const [now, setNow] = useState(run.startedAt);
  useEffect(() => {
    const timer = setInterval(() => setNow(performance.now()), 100);
    return () => clearInterval(timer);
  }, []);
  const progress = run.progress.value;
  return (
    <div class="empty running">
      <strong role="status">Running</strong>
      <ProgressBar label="Progress of the query" progress={progress} />
      <p>
        {(Math.max(now - run.startedAt, 0) / 1000).toFixed(1)} s
        {!!progress?.completed && ` · ${formatCount(progress.completed)} rows read`}. Stop cancels it.
      </p>
    </div>
  );
}

export const bytesProcessed = ({ cacheHit, totalBytesProcessed }: QueryStats): string =>
  cacheHit ? "0 B (results cached)" : formatBytes(totalBytesProcessed);

export function Summary({ result }: { result: QueryResult }): VNode {
  const { stats, schema, rowCount } = result;
  const parts = [
    schema.length > 0 && plural(rowCount, "row"),
    formatDuration(stats.elapsedMs),
    `${bytesProcessed(stats)}${stats.cacheHit ? "" : " processed"}`,
  ];
  return (
    <span class="summary muted" role="status">
      {parts.filter(Boolean).join(" · ")}
    </span>
  );
}

export function ResultRows({ result }: { result: QueryResult }): VNode {
  const { statementType, numDmlAffectedRows } = result.stats;
  if (!result.schema.length) {
    const affected = numDmlAffectedRows !== undefined && ` It affected ${plural(numDmlAffectedRows, "row")}.`;
    return (
      <Empty icon={CircleCheck} title="Done">
        {statementType === "SCRIPT" ? "The script" : `The ${statementType.replaceAll("_", " ")} statement`} succeeded.
        {affected}
      </Empty>
    );
  }
  if (result.rowCount) return <Grid rows={result} label="Query results" />;
  return (
    <Empty icon={TableProperties} title="No rows">
      The query ran, and no row matched. Loosen its filters or check its joins.
    </Empty>
  );
}
