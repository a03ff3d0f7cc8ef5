// Dropped files become tables in the default dataset, with everything detected.

import { CircleCheck } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { LoadResult, Progress } from "tabquery";
import { findTable } from "../../shared/catalog.js";
import { messageOf, plural } from "../../shared/format.js";
import { quoteName, tableNameFor } from "../../shared/names.js";
import { CreateTableDialog } from "../explorer/create-table.js";
import { Button, Notice, ProgressBar } from "../ui/controls.js";
import { useDialog } from "../ui/dialog.js";
import { useWorkspace } from "../workspace/workspace.js";

interface Load {
  readonly file: File;
  readonly stopper: AbortController;
  readonly table?: string;
  readonly progress?: Progress;
  readonly result?: LoadResult;
  readonly error?: string;
}

export function useQuickLoad(): [loads: readonly Load[], load: (files: File[]) => Promise<void>] {
  const workspace = useWorkspace();
  const [loads, setLoads] = useState<readonly Load[]>([]);

  /** A name that is taken gets a number, so that a drop never adds to a table or replaces it. */
  function freeName(file: File): string {
    const stem = tableNameFor(file.name);
    let name = stem;
    for (let number = 2; findTable(workspace.catalog.value, name); number++) name = `${stem}_${number}`;
    return name;
  }

  async function load(files: File[]): Promise<void> {
    const added = files.map((file) => ({ file, stopper: new AbortController() }));
    setLoads((old) => [...old, ...added]);
    for (const { file, stopper } of added) {
      const update = (changes: Partial<Load>) =>
        setLoads((old) => old.map((load) => (load.stopper === stopper ? { ...load, ...changes } : load)));
      const table = freeName(file);
      await workspace
        .load(table, file, {
          writeDisposition: "WRITE_EMPTY",
          signal: stopper.signal,
          onProgress: (progress) => update({ progress }),
        })
        .then(
          (result) => update({ table, result }),
          (error) => update({ error: messageOf(error) }),
        );
    }
  }
  return [loads, load];
}

export function LoadReport({ load: { file, stopper, table = "", progress, result, error } }: { load: Load }): VNode {
  const workspace = useWorkspace();
  const [dialog, show] = useDialog();
  if (error) {
    return (
      <>
        <Notice kind="error">
          <b>{file.name}</b> was not loaded. {error}{" "}
          <button
            type="button"
            class="link"
            onClick={() => show((onClose) => <CreateTableDialog file={file} onClose={onClose} />)}
          >
            Load it with options
          </button>
        </Notice>
        {dialog}
      </>
    );
  }
  if (!result) {
    return (
      <div class="row">
        <span class="clip">{file.name}</span>
        <span class="push" />
        <ProgressBar label={`Loading ${file.name}`} progress={progress} />
        <Button onClick={() => stopper.abort()}>Stop</Button>
      </div>
    );
  }
  const query = () => {
    const { id, sql } = workspace.tabs.openQuery({ sql: `SELECT *\nFROM ${quoteName(table)}\nLIMIT 1000\n` });
    workspace.tabs.setRun(id, workspace.run(sql));
  };
  return (
    <div role="status">
      <div class="row">
        <CircleCheck class="good" />
        <span class="clip">
          <b>{table}</b> · {plural(result.rowCount, "row")}, {plural(result.schema.length, "column")}
        </span>
        <span class="push" />
        <Button onClick={query}>Query it</Button>
      </div>
      {result.detected.notes.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </div>
  );
}
