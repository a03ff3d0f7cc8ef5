import { optionsClause, quoteName, quoteText } from "../../shared/names.js";
import { bqName, command } from "../context.js";
import { count, text, toggle } from "../flags.js";
import { UsageError } from "../host.js";
import { expiryIn, layoutOf, schemaOf, TABLE_FLAGS } from "./table-flags.js";

const TYPE_NAMES: Record<string, string> = { FLOAT: "FLOAT64", INTEGER: "INT64", BOOLEAN: "BOOL" };

/** The columns and options of `[schema@][FORMAT=]address`. */
function externalTable(definition: string): { columns: string; options: Record<string, string> } {
  const [, schema, format = "CSV", uris] = /^(?:([\w:,]+)@)?(?:(\w+)=)?(\w+:\/\/.+)$/.exec(definition) ?? [];
  if (!uris) throw new UsageError("--external_table_definition must be [schema@][FORMAT=]gs://address");
  const columns = schema?.split(",").map((column) => {
    const [name = "", type = "STRING"] = column.split(":");
    return `${quoteName(name)} ${TYPE_NAMES[type.toUpperCase()] ?? type}`;
  });
  return {
    columns: columns ? ` (${columns.join(", ")})` : "",
    options: { format: quoteText(format), uris: `[${uris.split(",").map(quoteText)}]` },
  };
}

export const mk = command({
  summary: "Create a dataset, a table or a view",
  operands: "NAME [SCHEMA]",
  example: "mk --table shop.sales county:STRING,total:FLOAT64",
  flags: {
    dataset: toggle("Create a dataset, as a name without a dot does", "d"),
    table: toggle("Create a table", "t"),
    view: text("Create a view with this query"),
    external_table_definition: text("Create an external table: [schema@][FORMAT=]gs://address"),
    force: toggle("Succeed, and change nothing, if it exists", "f"),
    description: text("A description"),
    expiration: count("Seconds until the table or view is dropped"),
    use_legacy_sql: toggle("Only false is supported"),
    ...TABLE_FLAGS,
  },
  async run(context, flags, [name = "", schemaOperand]) {
    if (flags.use_legacy_sql)
      throw new UsageError("Legacy SQL is not supported. Write GoogleSQL, and pass --use_legacy_sql=false.");
    const schema = await schemaOf(context, schemaOperand ?? flags.schema);
    const isTable = flags.table || flags.view || flags.external_table_definition || schema || name.includes(".");
    const isDataset = flags.dataset || !isTable;
    const [kind, path] = isDataset
      ? ["Dataset", context.datasetPath(name)]
      : [flags.view ? "View" : "Table", context.tablePath(name)];
    const { dataset, table } = context.find(name, isDataset ? "dataset" : "table");
    if (dataset || table) {
      if (!flags.force) throw new Error(`Already Exists: ${kind} ${bqName(path)}`);
      return context.remark(`${kind} '${bqName(path)}' already exists.`);
    }

    const target = quoteName(path);
    const given = {
      description: flags.description && quoteText(flags.description),
      expiration_timestamp: expiryIn(flags.expiration),
    };
    const options = optionsClause(given);
    if (isDataset) await context.query(`CREATE SCHEMA ${target}${options}`);
    else if (flags.view) await context.query(`CREATE VIEW ${target}${options} AS\n${flags.view}`);
    else if (flags.external_table_definition) {
      const external = externalTable(flags.external_table_definition);
      await context.query(
        `CREATE EXTERNAL TABLE ${target}${external.columns}${optionsClause({ ...external.options, ...given })}`,
      );
    } else {
      if (!schema) throw new UsageError("A table needs a schema, such as id:INT64,name:STRING");
      await context.load(path, new Blob(), { format: "json", schema, ...layoutOf(flags) });
      if (options) await context.query(`ALTER TABLE ${target} SET${options}`);
    }
    context.remark(`${kind} '${bqName(path)}' successfully created.`);
  },
});
