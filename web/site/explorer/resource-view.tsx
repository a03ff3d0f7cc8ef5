// Whatever the explorer has opened.

import { Download, File, Plus, SearchX, SquareCode, SquareFunction } from "lucide-preact";
import type { VNode } from "preact";
import type { FileInfo, RoutineInfo } from "tabquery";
import { dropKind, findDataset, findRoutine, findTable } from "../../shared/catalog.js";
import { formatBytes } from "../../shared/format.js";
import { quoteName } from "../../shared/names.js";
import { Editor } from "../editor/editor.js";
import { Failure } from "../results/outcome.js";
import { Button, Empty, Facts, Scroll } from "../ui/controls.js";
import { useDialog } from "../ui/dialog.js";
import { download } from "../ui/files.js";
import { useAsync } from "../ui/hooks.js";
import type { ResourceTab } from "../workspace/open-tabs.js";
import { useWorkspace } from "../workspace/workspace.js";
import { CreateTableDialog } from "./create-table.js";
import { DatasetView } from "./dataset-view.js";
import { ResourceHeader } from "./resource-header.js";
import { TableView } from "./table-view.js";

const SHOWN_BYTES = 16_384;

function RoutineView({ tab, routine }: { tab: ResourceTab; routine: RoutineInfo }): VNode {
  const workspace = useWorkspace();
  const drop = `DROP ${dropKind(routine)} ${quoteName(tab.path)}`;
  const kind = `${routine.language === "SQL" ? "SQL" : "JavaScript"} ${routine.type.toLowerCase()}`;
  const edit = () => workspace.tabs.openQuery({ sql: routine.ddl.replace(/^CREATE (?!OR )/i, "CREATE OR REPLACE ") });
  return (
    <>
      <ResourceHeader tab={tab} icon={SquareFunction} kind={kind} onDelete={() => workspace.query(drop)}>
        <Button kind="quiet" icon={SquareCode} onClick={edit}>
          Edit as query
        </Button>
      </ResourceHeader>
      <Editor label="Definition" value={routine.ddl} />
    </>
  );
}

function FileView({ tab, file: { uri, sizeBytes } }: { tab: ResourceTab; file: FileInfo }): VNode {
  const workspace = useWorkspace();
  const [dialog, show] = useDialog();
  const { value, error } = useAsync(async () => {
    const file = await workspace.file(uri);
    return { file, head: await file.slice(0, SHOWN_BYTES).text() };
  }, [uri, workspace.revision.value]);
  const head = value?.head.includes("\0")
    ? "This is not a text file. Create a table from it to see its rows."
    : value && <pre class="file-head">{value.head}</pre>;
  return (
    <>
      <ResourceHeader
        tab={tab}
        icon={File}
        kind="File"
        onDelete={() => workspace.change(workspace.db.files.remove(uri))}
      >
        <Button
          kind="quiet"
          icon={Plus}
          onClick={() => show((onClose) => <CreateTableDialog uri={uri} onClose={onClose} />)}
        >
          Create table
        </Button>
        <Button kind="quiet" icon={Download} disabled={!value} onClick={() => value && download(tab.title, value.file)}>
          Download
        </Button>
      </ResourceHeader>
      <Scroll label="About the file" class="padded">
        {error && <Failure error={error} />}
        <Facts
          facts={{
            Address: uri,
            Size: formatBytes(sizeBytes),
            [sizeBytes > SHOWN_BYTES ? "First lines" : "Contents"]: head,
          }}
        />
      </Scroll>
      {dialog}
    </>
  );
}

export function ResourceView({ tab }: { tab: ResourceTab }): VNode {
  const { catalog, files, tabs } = useWorkspace();
  const { kind, path } = tab;
  const table = kind === "table" && findTable(catalog.value, path);
  if (table) return <TableView tab={tab} table={table} />;
  const dataset = kind === "dataset" && findDataset(catalog.value, path);
  if (dataset) return <DatasetView tab={tab} dataset={dataset} />;
  const routine = kind === "routine" && findRoutine(catalog.value, path);
  if (routine) return <RoutineView tab={tab} routine={routine} />;
  const file = kind === "file" && files.value.find(({ uri }) => uri === path);
  if (file) return <FileView tab={tab} file={file} />;
  return (
    <Empty
      icon={SearchX}
      title={`This ${kind} is gone`}
      actions={<Button onClick={() => tabs.close(tab.id)}>Close this tab</Button>}
    >
      {path} has been deleted or renamed. Choose another in the explorer.
    </Empty>
  );
}
