import { findRoutine, fullName, isStored, walkFields } from "../../shared/catalog.js";
import { formatBytes, formatCount, formatInstant } from "../../shared/format.js";
import { bqName, command } from "../context.js";
import { toggle } from "../flags.js";
import { listingOf } from "../output.js";

function describe(title: string, facts: Record<string, string | false | undefined>): string {
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `  ${name.padEnd(16)}${value}` : []));
  return [title, "", ...lines].join("\n");
}

export const show = command({
  summary: "Describe a dataset, a table, a view or a routine",
  operands: "NAME",
  example: "show --schema --format=prettyjson shop.sales",
  flags: {
    schema: toggle("Print only the schema, as JSON that load and mk take"),
    dataset: toggle("The name is a dataset's", "d"),
    view: toggle("Print only the view's query"),
    routine: toggle("The name is a function's or a procedure's"),
    job: toggle("The name is a job's", "j"),
  },
  async run(context, flags, [name = ""]) {
    const { host, wantsJson } = context;
    const path = context.tablePath(name);
    if (flags.job) {
      const job = await context.db.query("SELECT * FROM `region-us`.INFORMATION_SCHEMA.JOBS WHERE job_id = ?", {
        params: [name],
      });
      if (!job.rowCount) throw new Error(`Not found: Job ${name}`);
      return context.print(job, 1, "prettyjson");
    }
    if (flags.routine) {
      const routine = findRoutine(context.catalog, path);
      if (!routine) throw new Error(`Not found: Routine ${bqName(path)}`);
      return wantsJson ? context.printJson(routine) : host.print(routine.ddl);
    }

    const { dataset } = context.find(
      name,
      flags.dataset ? "dataset" : flags.schema || flags.view ? "table" : undefined,
    );
    if (dataset) {
      const { tables, routines, ...about } = dataset;
      if (wantsJson) return context.printJson(about);
      const facts = {
        Description: about.description,
        Created: formatInstant(about.created),
        Tables: `${tables.length}`,
        Routines: `${routines.length}`,
      };
      return host.print(describe(`Dataset ${about.project}:${about.name}`, facts));
    }
    if (flags.dataset) throw new Error(`Not found: Dataset ${bqName(context.datasetPath(name))}`);

    const table = await context.db.table(path);
    if (flags.schema) return context.printJson(table.schema);
    if (flags.view && !table.query) throw new Error(`${bqName(path)} is not a view`);
    if (wantsJson) return context.printJson(table);
    if (flags.view) return host.print(table.query ?? "");
    const facts = {
      Type: table.type.replace("BASE ", ""),
      Description: table.description,
      "Last modified": formatInstant(table.modified),
      "Total rows": isStored(table) && formatCount(table.rowCount),
      "Total bytes": isStored(table) && `${formatCount(table.logicalBytes)} (${formatBytes(table.logicalBytes)})`,
      Expiration: table.expires && formatInstant(table.expires),
      Partitioning: table.partitionBy,
      Clustering: table.clusterBy.join(", "),
    };
    if (context.format !== "csv" && context.format !== "none")
      await host.print(`${describe(`Table ${bqName(fullName(table))}`, facts)}\n`);
    const fields = walkFields(table.schema).map(({ field, path }) => [
      path.join("."),
      field.type,
      field.mode ?? "NULLABLE",
    ]);
    await context.print(listingOf(["field", "type", "mode"], fields), Infinity, "sparse");
  },
});
