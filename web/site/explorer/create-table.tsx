// The Create table dialog: a source, a destination, a schema and options, beside a preview of what they give.

import { ScanSearch } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Format, LoadOptions, LoadResult, Progress, WriteDisposition } from "tabquery";
import { datasetPath, datasetPaths, findDataset } from "../../shared/catalog.js";
import { formatBytes, messageOf, plural } from "../../shared/format.js";
import { tableNameFor } from "../../shared/names.js";
import { parseSchema, spellSchema } from "../../shared/schema.js";
import { Grid } from "../results/grid.js";
import { WRITE_PREFERENCES } from "../studio/settings.js";
import { Empty, Loading, Notice, ProgressBar } from "../ui/controls.js";
import { type Closable, Dialog } from "../ui/dialog.js";
import { CheckField, SelectField, TextField, useForm } from "../ui/fields.js";
import { DropZone } from "../ui/files.js";
import { type Outcome, useAsync } from "../ui/hooks.js";
import { toast } from "../ui/toasts.js";
import { useWorkspace } from "../workspace/workspace.js";
import { type Trial, useTrial } from "./detect.js";

const FORMATS: [Format | "", string][] = [
  ["", "Detect"],
  ["csv", "CSV"],
  ["json", "JSON"],
  ["parquet", "Parquet"],
  ["arrow", "Arrow"],
];
const DELIMITERS: Record<string, string> = { ",": "Comma", "\t": "Tab", "|": "Pipe", ";": "Semicolon" };
const SOURCES: ["upload" | "store" | "empty", string][] = [
  ["upload", "Upload"],
  ["store", "File store (gs://)"],
  ["empty", "Empty table"],
];

const BLANK = {
  format: "" as Format | "",
  schema: "",
  fieldDelimiter: "",
  skipLeadingRows: "",
  allowQuotedNewlines: true,
  allowJaggedRows: false,
  maxBadRecords: "",
  nullMarker: "",
  dateFormat: "",
  decimalSeparator: "" as "" | "." | ",",
  encoding: "" as "" | NonNullable<LoadOptions["encoding"]>,
};

/** Only what was changed, because the engine refuses an option that does not apply to the file's format. */
function optionsOf(form: typeof BLANK): LoadOptions {
  const changed = (Object.keys(BLANK) as (keyof typeof BLANK)[]).filter((key) => form[key] !== BLANK[key]);
  const options: LoadOptions = Object.fromEntries(changed.map((key) => [key, form[key]]));
  for (const key of ["skipLeadingRows", "maxBadRecords"] as const) if (form[key]) options[key] = Number(form[key]);
  return { ...options, schema: form.schema.trim() ? parseSchema(form.schema) : undefined };
}

function describe({ load: { detected, schema, rowCount }, isWhole }: Trial): string {
  const { format, compression, fieldDelimiter, skipLeadingRows, encoding } = detected;
  return [
    FORMATS.find(([name]) => name === format)?.[1],
    compression,
    encoding !== "UTF-8" && encoding,
    fieldDelimiter && `${DELIMITERS[fieldDelimiter]?.toLowerCase() ?? fieldDelimiter}-delimited`,
    skipLeadingRows !== undefined && plural(skipLeadingRows, "header row"),
    plural(schema.length, "column"),
    isWhole ? plural(rowCount, "row") : "judged on the first megabyte",
  ]
    .filter(Boolean)
    .join(" · ");
}

function Preview({ trial, hasFile }: { trial: Outcome<Trial | undefined>; hasFile: boolean }): VNode {
  const { value, error, isPending } = trial;
  if (error) {
    return (
      <Notice kind="error">
        {error.message}
        <p class="muted">Change the schema or the options, or mend the file.</p>
      </Notice>
    );
  }
  if (!value && hasFile && isPending) return <Loading>Reading the file</Loading>;
  if (!value) {
    return (
      <Empty icon={ScanSearch} title="Preview">
        {hasFile
          ? "This file is too large to preview. Create the table to see its rows."
          : "Choose a file to see what is detected in it."}
      </Empty>
    );
  }
  return (
    <>
      <p role="status">
        <b>Detected</b> {describe(value)}
        {[...value.load.detected.notes, ...value.load.errors].slice(0, 3).map((note) => (
          <small key={note} class="muted">
            {note}
          </small>
        ))}
      </p>
      <Grid rows={value.rows} label="Preview" />
    </>
  );
}

interface CreateTableProps extends Closable {
  dataset?: string;
  file?: File;
  /** An address in the file store. */
  uri?: string;
}

export function CreateTableDialog(props: CreateTableProps): VNode {
  const workspace = useWorkspace();
  const catalog = workspace.catalog.value;
  const home = findDataset(catalog, props.dataset ?? "main") ?? catalog.datasets[0];
  const [upload, setUpload] = useState(props.file);
  const [progress, setProgress] = useState<Progress>();
  const [form, bind] = useForm({
    ...BLANK,
    source: (props.uri ? "store" : "upload") as (typeof SOURCES)[number][0],
    uri: props.uri ?? "",
    dataset: home ? datasetPath(catalog, home) : "",
    name: undefined as string | undefined,
    writeDisposition: "WRITE_EMPTY" as WriteDisposition,
    partitionBy: "",
    clusterBy: "",
  });
  const uris = workspace.files.value.map(({ uri }) => uri);
  const uri = form.uri.trim().replace(/^(?!\w+:\/\/)/, "gs://");
  const stored = useAsync(async () => (uris.includes(uri) ? workspace.file(uri) : undefined), [uri]);
  const file = { upload, store: stored.isPending ? undefined : stored.value, empty: undefined }[form.source];
  const name = form.name ?? (file ? tableNameFor(file.name) : "");

  let options: LoadOptions = {};
  let schemaError: Error | undefined;
  try {
    options = optionsOf(form);
  } catch (error) {
    schemaError = new Error(messageOf(error));
  }
  const trial = useTrial(file, options);
  const detected = trial.value?.load;
  const isCsv = (form.format || (detected?.detected.format ?? "csv")) === "csv" && form.source !== "empty";

  /** Also fixes the header rows, which could not be recognized once the columns are renamed. */
  function editSchema({ schema, detected }: LoadResult): void {
    bind("schema").onChange(spellSchema(schema));
    bind("skipLeadingRows").onChange(String(detected.skipLeadingRows ?? ""));
  }

  async function create(signal: AbortSignal): Promise<void> {
    const source = form.source === "empty" ? new Blob() : form.source === "store" ? await workspace.file(uri) : upload;
    if (!source) throw new Error("Choose a file to load.");
    if (form.source === "empty" && !form.schema.trim())
      throw new Error("An empty table needs a schema, such as id:INT64,name:STRING.");
    const { table, rowCount, badRecords } = await workspace.load(`${form.dataset}.${name.trim()}`, source, {
      ...(form.source === "empty" ? { schema: parseSchema(form.schema), format: "json" } : optionsOf(form)),
      writeDisposition: form.writeDisposition,
      timePartitioning: form.partitionBy.trim() ? { field: form.partitionBy.trim() } : undefined,
      clustering: form.clusterBy.trim()
        ? { fields: form.clusterBy.split(",").map((column) => column.trim()) }
        : undefined,
      signal,
      onProgress: setProgress,
    });
    toast(
      `Loaded ${plural(rowCount, "row")} into ${name}${badRecords ? `, and skipped ${plural(badRecords, "bad row")}` : ""}`,
    );
    workspace.tabs.openResource("table", table);
  }

  return (
    <Dialog
      title="Create table"
      action="Create table"
      isWide
      progress={<ProgressBar label="Loading" progress={progress} />}
      onSubmit={create}
      onClose={props.onClose}
    >
      <div class="columns halves">
        <div class="stack">
          <div class="columns">
            <SelectField label="Create table from" options={SOURCES} {...bind("source")} />
            <SelectField label="File format" options={FORMATS} disabled={form.source === "empty"} {...bind("format")} />
          </div>
          {form.source === "upload" && (
            <DropZone onFiles={([first]) => setUpload(first)}>
              {upload ? `${upload.name} (${formatBytes(upload.size)})` : "Drop a file here"}
            </DropZone>
          )}
          {form.source === "store" && (
            <TextField
              label="File address"
              placeholder="gs://bucket/file.csv"
              required
              suggestions={uris}
              {...bind("uri")}
            />
          )}
          <div class="columns">
            <SelectField label="Dataset" options={datasetPaths(catalog)} {...bind("dataset")} />
            <TextField label="Table name" required {...bind("name")} value={name} />
            <SelectField label="Write preference" options={WRITE_PREFERENCES} {...bind("writeDisposition")} />
          </div>
          <TextField
            label="Schema"
            rows={3}
            placeholder="Leave empty to detect it, or write name:STRING,total:FLOAT64 or BigQuery's JSON"
            {...bind("schema")}
          />
          {detected && !form.schema && (
            <button type="button" class="link" onClick={() => editSchema(detected)}>
              Edit the detected schema
            </button>
          )}
          {isCsv && (
            <>
              <div class="columns">
                <SelectField
                  label="Field delimiter"
                  options={[["", "Detect"], ...Object.entries(DELIMITERS)]}
                  {...bind("fieldDelimiter")}
                />
                <TextField
                  label="Header rows to skip"
                  type="number"
                  min={0}
                  placeholder="Detect"
                  {...bind("skipLeadingRows")}
                />
              </div>
              <div class="columns">
                <CheckField label="Quoted newlines" {...bind("allowQuotedNewlines")} />
                <CheckField label="Jagged rows" {...bind("allowJaggedRows")} />
              </div>
            </>
          )}
          <details>
            <summary>More options</summary>
            <div class="columns">
              <TextField label="Partition by day of" placeholder="A date column" {...bind("partitionBy")} />
              <TextField label="Cluster by" placeholder="Up to 4 columns" {...bind("clusterBy")} />
              <TextField label="Bad rows allowed" type="number" min={0} placeholder="0" {...bind("maxBadRecords")} />
              <TextField label="Null marker" {...bind("nullMarker")} />
              <TextField label="Date format" placeholder="DD/MM/YYYY" {...bind("dateFormat")} />
              <SelectField
                label="Decimal separator"
                options={[
                  ["", "Detect"],
                  [".", "Point"],
                  [",", "Comma"],
                ]}
                {...bind("decimalSeparator")}
              />
              <SelectField
                label="Encoding"
                options={[["", "Detect"], "UTF-8", "ISO-8859-1", "UTF-16LE", "UTF-16BE"]}
                {...bind("encoding")}
              />
            </div>
          </details>
        </div>
        <div class="card fill load-preview">
          <Preview trial={schemaError ? { error: schemaError, isPending: false } : trial} hasFile={!!file} />
        </div>
      </div>
    </Dialog>
  );
}
