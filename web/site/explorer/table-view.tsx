// A table or view: its schema, details, rows and sizes.

import { ChevronLeft, ChevronRight, Download, Layers, SquareCode, TableProperties } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TableDetails, TableInfo } from "tabquery";
import { dropKind, findDataset, foldShards, fullName, isStored, tablePath, walkFields } from "../../shared/catalog.js";
import { formatBytes, formatCount, formatInstant, plural } from "../../shared/format.js";
import { quoteName } from "../../shared/names.js";
import { FILE_FORMATS } from "../results/downloads.js";
import { Grid } from "../results/grid.js";
import { Failure } from "../results/outcome.js";
import { Button, Empty, Facts, Loading, Meter, Scroll } from "../ui/controls.js";
import { download } from "../ui/files.js";
import { useAsync } from "../ui/hooks.js";
import { Menu } from "../ui/menu.js";
import { Tabs } from "../ui/tabs.js";
import { toastError } from "../ui/toasts.js";
import type { ResourceTab } from "../workspace/open-tabs.js";
import { useWorkspace } from "../workspace/workspace.js";
import { TABLE_KINDS } from "./icons.js";
import { ResourceHeader } from "./resource-header.js";

const PREVIEW_ROWS = 1000;

function PathCell({ path }: { path: string[] }): VNode {
  return (
    <th scope="row" class="mono" style={{ paddingLeft: `${path.length * 18 - 6}px` }}>
      {path.length > 1 && <span class="muted">{path.slice(0, -1).join(".")}.</span>}
      {path.at(-1)}
    </th>
  );
}

function Schema({ table }: { table: TableInfo }): VNode {
  return (
    <Scroll label="Schema">
      <table class="table">
        <thead>
          <tr>
            <th>Field name</th>
            <th>Type</th>
            <th>Mode</th>
            <th>Description</th>
          </tr>
        </thead>
        <tbody>
          {walkFields(table.schema).map(({ field, path }) => (
            <tr key={path.join(".")}>
              <PathCell path={path} />
              <td class="mono">{field.rangeElementType ? `RANGE<${field.rangeElementType.type}>` : field.type}</td>
              <td class={field.mode && field.mode !== "NULLABLE" ? "mono" : "mono muted"}>
                {field.mode ?? "NULLABLE"}
              </td>
              <td>{field.description}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroll>
  );
}

function Details({ table }: { table: TableDetails }): VNode {
  const stored = isStored(table);
  const facts = {
    "Table ID": fullName(table),
    Description: table.description,
    Rows: stored && formatCount(table.rowCount),
    "Logical size": stored && formatBytes(table.logicalBytes),
    "Size as stored": stored && formatBytes(table.storedBytes),
    Created: formatInstant(table.created),
    "Last modified": formatInstant(table.modified),
    Expires: table.expires && formatInstant(table.expires),
    "Partitioned by": table.partitionBy,
    "Partition filter": table.requirePartitionFilter && "Required",
    "Clustered by": table.clusterBy.join(", "),
    Definition: <pre class="code-block">{table.ddl}</pre>,
  };
  return (
    <Scroll label="Details" class="padded">
      <Facts facts={facts} />
    </Scroll>
  );
}

function Preview({ table }: { table: TableInfo }): VNode {
  const { db } = useWorkspace();
  const [wanted, setStart] = useState(0);
  const start = wanted < table.rowCount ? wanted : 0;
  const end = Math.min(start + PREVIEW_ROWS, table.rowCount);
  const { value, error } = useAsync(
    async (signal) => ({
      start,
      rows: await db.preview(fullName(table), { startIndex: start, maxResults: PREVIEW_ROWS, signal }),
    }),
    [table, start],
  );
  if (error) return <Failure error={error} />;
  if (!table.rowCount) {
    return (
      <Empty icon={TableProperties} title="This table has no rows">
        Load a file into it, or fill it with an INSERT statement.
      </Empty>
    );
  }
  return (
    <>
      {value ? (
        <Grid rows={value.rows} firstRow={value.start} label="Preview" />
      ) : (
        <Loading>Reading the first rows</Loading>
      )}
      <div class="pager row">
        <span class="muted clip">A preview processes no bytes.</span>
        <span class="muted push">
          {formatCount(start + 1)}–{formatCount(end)} of {formatCount(table.rowCount)}
        </span>
        <Button
          icon={ChevronLeft}
          label="Previous rows"
          disabled={!start}
          onClick={() => setStart(start - PREVIEW_ROWS)}
        />
        <Button icon={ChevronRight} label="Next rows" disabled={end === table.rowCount} onClick={() => setStart(end)} />
      </div>
    </>
  );
}

interface SizeRow {
  path: string[];
  middle: string;
  logicalBytes: number;
  last: string;
}

function Sizes({ headings, rows }: { headings: [string, string, string]; rows: SizeRow[] }): VNode {
  const largest = rows.reduce((most, { logicalBytes }) => Math.max(most, logicalBytes), 1);
  return (
    <Scroll label={`${headings[0]} sizes`}>
      <table class="table">
        <thead>
          <tr>
            <th>{headings[0]}</th>
            <th>{headings[1]}</th>
            <th class="number">Bytes processed when read</th>
            <td class="bar-column" />
            <th class="number">{headings[2]}</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ path, middle, logicalBytes, last }) => (
            <tr key={path.join(".")}>
              <PathCell path={path} />
              <td class="mono">{middle}</td>
              <td class="number">{formatBytes(logicalBytes)}</td>
              <td>
                <Meter share={logicalBytes / largest} />
              </td>
              <td class="number">{last}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroll>
  );
}

const columnSizes = ({ columns }: TableDetails): SizeRow[] =>
  columns.map(({ path, type, logicalBytes, storedBytes }) => ({
    path: path.split("."),
    middle: type.replace(/STRUCT<.*/, type.startsWith("ARRAY") ? "STRUCT>" : "STRUCT"),
    logicalBytes,
    last: storedBytes === undefined ? "" : formatBytes(storedBytes),
  }));

const partitionSizes = ({ partitions }: TableDetails): SizeRow[] =>
  partitions.map(({ id, modified, logicalBytes, rowCount }) => ({
    path: [id],
    middle: formatInstant(modified),
    logicalBytes,
    last: formatCount(rowCount),
  }));

export function TableView({ tab, table }: { tab: ResourceTab; table: TableInfo }): VNode {
  const workspace = useWorkspace();
  const catalog = workspace.catalog.value;
  const { value: details, error } = useAsync(() => workspace.db.table(tab.path), [table]);
  const path = tablePath(catalog, table);
  const siblings = findDataset(catalog, `${table.project}.${table.dataset}`)?.tables ?? [];
  const shards = foldShards(siblings).find(({ tables }) => tables.length > 1 && tables.includes(table));
  const query = (from: string, filter = "") =>
    workspace.tabs.openQuery({ sql: `SELECT *\nFROM ${quoteName(from)}\n${filter}LIMIT 1000\n` });
  const queryShards = (prefix: string) => {
    const suffix = table.name.slice(prefix.length);
    query(`${path.slice(0, -suffix.length)}*`, `WHERE _TABLE_SUFFIX = '${suffix}'\n`);
  };
  const exports = FILE_FORMATS.map(({ format, label, extension }) => ({
    label,
    action: () =>
      workspace.db
        .export(`SELECT * FROM ${quoteName(path)}`, { format })
        .then((file) => download(`${table.name}.${extension}`, file), toastError),
  }));
  const withDetails = (draw: (details: TableDetails) => VNode) => () =>
    details ? draw(details) : error ? <Failure error={error} /> : <Loading>Reading the table's details</Loading>;
  const { icon, name } = TABLE_KINDS[table.type];
  const stored = isStored(table);
  const schema = () => <Schema table={table} />;
  return (
    <>
      <ResourceHeader
        tab={tab}
        icon={icon}
        kind={name}
        loss={stored ? plural(table.rowCount, "row") : undefined}
        onDelete={() => workspace.query(`DROP ${dropKind(table)} ${quoteName(path)}`)}
      >
        <Button kind="quiet" icon={SquareCode} onClick={() => query(path)}>
          Query
        </Button>
        {shards && (
          <Button kind="quiet" icon={Layers} onClick={() => queryShards(shards.prefix)}>
            Query by wildcard
          </Button>
        )}
        <Menu icon={Download} items={exports}>
          Export
        </Menu>
      </ResourceHeader>
      <Tabs
        label="About the table"
        aside={
          stored && (
            <span class="muted">
              {plural(table.rowCount, "row")} · {formatBytes(table.logicalBytes)}
            </span>
          )
        }
        panels={{
          Schema: schema,
          Details: withDetails((details) => <Details table={details} />),
          Preview: stored && (() => <Preview table={table} />),
          "Column sizes":
            stored &&
            withDetails((details) => <Sizes headings={["Column", "Type", "As stored"]} rows={columnSizes(details)} />),
          Partitions:
            !!table.partitionBy &&
            withDetails((details) => (
              <Sizes headings={["Partition", "Last modified", "Rows"]} rows={partitionSizes(details)} />
            )),
        }}
      />
    </>
  );
}
