// The dashboard that watches a dataset: how long since each table changed, and how each has grown.

import type { VNode } from "preact";
import { datasetPath, datasetPaths, findDataset } from "../../shared/catalog.js";
import { quoteName, quoteText } from "../../shared/names.js";
import { type Closable, Dialog } from "../ui/dialog.js";
import { SelectField, TextField, useForm } from "../ui/fields.js";
import { toast } from "../ui/toasts.js";
import { newId } from "../workspace/documents.js";
import { useWorkspace, type Workspace } from "../workspace/workspace.js";
import type { Dashboard, Tile } from "./model.js";

const HISTORY = "monitoring.table_history";
const CREATE_HISTORY = `CREATE SCHEMA IF NOT EXISTS monitoring;
CREATE TABLE IF NOT EXISTS ${HISTORY} (
  recorded_at TIMESTAMP, dataset STRING, table_id STRING, row_count INT64, size_bytes INT64
);`;
const USUAL_SLA_HOURS = 12;
const AGE = "TIMESTAMP_DIFF(CURRENT_TIMESTAMP(), TIMESTAMP_MILLIS(last_modified_time), HOUR)";

const tablesOf = (dataset: string): string => `FROM ${quoteName(`${dataset}.__TABLES__`)}\nWHERE type = 1`;

function tilesFor(dataset: string, slaHours: number): Tile[] {
  const tables = tablesOf(dataset);
  const tile = (title: string, kind: Tile["kind"], sql: string, more: Partial<Tile> = {}): Tile => ({
    id: newId(),
    title,
    kind,
    sql,
    x: "",
    y: "",
    width: kind === "number" ? 1 : 2,
    rules: [],
    ...more,
  });
  const redAbove = (column: string, value: number): Partial<Tile> => ({
    rules: [{ column, test: ">", value: String(value), tone: "bad" }],
  });
  const growth = (title: string, y: string) =>
    tile(
      title,
      "line",
      `SELECT recorded_at, table_id, ${y}\nFROM ${HISTORY}\nWHERE dataset = ${quoteText(dataset)}\nORDER BY recorded_at DESC, ${y} DESC`,
      {
        x: "recorded_at",
        y,
        series: "table_id",
      },
    );
  return [
    tile(`Tables past the ${slaHours}-hour SLA`, "number", `SELECT COUNTIF(${AGE} > ${slaHours}) AS late\n${tables}`, {
      id: "late",
      ...redAbove("late", 0),
    }),
    tile("Tables", "number", `SELECT COUNT(*) AS tables\n${tables}`),
    tile("Rows", "number", `SELECT IFNULL(SUM(row_count), 0) AS row_count\n${tables}`),
    tile("Size in MB", "number", `SELECT ROUND(IFNULL(SUM(size_bytes), 0) / 1048576, 2) AS megabytes\n${tables}`),
    tile(
      "Freshness",
      "table",
      `SELECT\n  table_id,\n  TIMESTAMP_TRUNC(TIMESTAMP_MILLIS(last_modified_time), SECOND) AS last_modified,\n  row_count,\n  size_bytes,\n  ${AGE} AS hours_since_update\n${tables}\nORDER BY hours_since_update DESC, table_id`,
      { id: "freshness", width: 4, ...redAbove("hours_since_update", slaHours) },
    ),
    growth("Rows over time", "row_count"),
    growth("Bytes over time", "size_bytes"),
  ];
}

/** Shows a dataset's monitoring dashboard. If there is none, makes it, and the daily query that feeds its charts. */
export async function monitor(workspace: Workspace, path: string, slaHours?: number): Promise<void> {
  const { db, dashboards, catalog } = workspace;
  const found = findDataset(catalog.value, path);
  const dataset = found ? datasetPath(catalog.value, found) : path;
  const old = dashboards.all.value.find(({ monitors }) => monitors?.dataset === dataset);
  const record = `${dataset} table sizes`;
  if (!old && !workspace.schedules.value.some(({ name }) => name === record)) {
    await workspace.query(CREATE_HISTORY);
    const query = `SELECT @run_time AS recorded_at, ${quoteText(dataset)} AS dataset, table_id, row_count, size_bytes\n${tablesOf(dataset)}`;
    await db.schedules.create({ name: record, query, schedule: "every 24 hours", destination: HISTORY });
    await workspace.change(db.schedules.run(record));
    toast(`A scheduled query now adds each table's size to ${HISTORY} once a day`);
  }
  const monitors = { dataset, slaHours: slaHours ?? old?.monitors?.slaHours ?? USUAL_SLA_HOURS };
  const fresh = tilesFor(dataset, monitors.slaHours);
  // Only the two tiles that depend on the SLA have fixed ids, so whatever else was changed or added stays.
  const tiles =
    old?.tiles.map((tile) => (slaHours !== undefined && fresh.find(({ id }) => id === tile.id)) || tile) ?? fresh;
  const dashboard = { id: newId(), name: `Monitoring ${dataset}`, ...old, monitors, tiles };
  await dashboards.save(dashboard);
  workspace.dashboardId.value = dashboard.id;
  workspace.show("dashboards");
}

/** With `monitors`, it changes the SLA of a dashboard that exists. */
export function MonitorDialog({ monitors, onClose }: Closable & Pick<Dashboard, "monitors">): VNode {
  const workspace = useWorkspace();
  const catalog = workspace.catalog.value;
  const first = catalog.datasets.find(({ tables }) => tables.length);
  const [form, bind] = useForm({
    dataset: monitors?.dataset ?? (first ? datasetPath(catalog, first) : "main"),
    sla: String(monitors?.slaHours ?? USUAL_SLA_HOURS),
  });
  return (
    <Dialog
      title={monitors ? "Change the SLA" : "Monitor a dataset"}
      action={monitors ? "Save" : "Monitor"}
      onSubmit={() => monitor(workspace, form.dataset, Number(form.sla))}
      onClose={onClose}
    >
      {!monitors && <SelectField label="Dataset" options={datasetPaths(catalog)} {...bind("dataset")} />}
      <TextField
        label="SLA in hours"
        hint="A table that has not changed for longer is marked in red."
        type="number"
        min={0}
        step="any"
        required
        {...bind("sla")}
      />
    </Dialog>
  );
}
