import type { Value } from "tabquery";
import { isStored } from "../../shared/catalog.js";
import { isUri } from "../../shared/names.js";
import { bqName, command } from "../context.js";
import { count, toggle } from "../flags.js";
import { listingOf } from "../output.js";

const JOBS = `SELECT job_id, job_type, IF(error_result IS NULL, 'SUCCESS', 'FAILURE') AS state, start_time, total_bytes_processed
FROM \`region-us\`.INFORMATION_SCHEMA.JOBS WHERE state = 'DONE' ORDER BY start_time DESC`;

export const ls = command({
  summary: "List datasets, a dataset's tables, or the files under a gs:// address",
  operands: "[NAME]",
  example: "ls shop",
  flags: {
    datasets: toggle("List the project's datasets", "d"),
    projects: toggle("List projects", "p"),
    jobs: toggle("List the jobs since the database was opened", "j"),
    routines: toggle("List the dataset's functions and procedures"),
    transfer_config: toggle("List scheduled queries"),
    all: toggle("Also list datasets whose names start with _", "a"),
    max_results: count("Entries to print; all unless given", "n"),
  },
  async run(context, flags, [operand]) {
    const { db, catalog } = context;
    const limit = flags.max_results ?? Infinity;
    const print = (headings: string[], rows: Value[][]) => context.print(listingOf(headings, rows), limit, "sparse");
    if (flags.jobs) return context.print(await db.query(JOBS, context.call), limit, "sparse");
    if (flags.projects) {
      const projects = new Set([catalog.defaultProject, ...catalog.datasets.map(({ project }) => project)]);
      return print(
        ["projectId"],
        [...projects].map((project) => [project]),
      );
    }
    if (flags.transfer_config) {
      const rows = (await db.schedules.list()).map(({ name, schedule, nextRunTime, lastRun }) => [
        name,
        schedule,
        nextRunTime ?? "",
        lastRun?.state ?? "",
      ]);
      return print(["displayName", "schedule", "nextRunTime", "state"], rows);
    }
    if (operand && isUri(operand)) {
      const matches = operand.includes("*") && (await context.expand(operand));
      const files = (await db.files.list(operand.split("*")[0])).filter(({ uri }) => !matches || matches.includes(uri));
      return print(
        ["uri", "sizeBytes"],
        files.map(({ uri, sizeBytes }) => [uri, sizeBytes]),
      );
    }

    const name =
      operand ?? (flags.datasets ? undefined : (context.globals.dataset_id ?? (flags.routines ? "main" : undefined)));
    if (!name || flags.datasets || name.endsWith(":")) {
      const project = name?.replace(/:$/, "") ?? context.project;
      const datasets = catalog.datasets.filter(
        (dataset) => dataset.project === project && (flags.all || !dataset.name.startsWith("_")),
      );
      return print(
        ["datasetId"],
        datasets.map(({ name }) => [name]),
      );
    }
    const { dataset } = context.find(name, "dataset");
    if (!dataset) throw new Error(`Not found: Dataset ${bqName(context.datasetPath(name))}`);
    if (flags.routines)
      return print(
        ["routineId", "type", "language"],
        dataset.routines.map(({ name, type, language }) => [name, type, language]),
      );
    const rows = dataset.tables.map((table) => [
      table.name,
      table.type.replace("BASE ", ""),
      isStored(table) ? table.rowCount : null,
      table.partitionBy ?? "",
      table.clusterBy.join(", "),
    ]);
    return print(["tableId", "type", "rows", "partitioning", "clustering"], rows);
  },
});
