import { Activity, Folder, Plus, Table2 } from "lucide-preact";
import type { VNode } from "preact";
import type { DatasetInfo } from "tabquery";
import { fullName, isStored } from "../../shared/catalog.js";
import { formatBytes, formatCount, formatInstant, plural } from "../../shared/format.js";
import { quoteName } from "../../shared/names.js";
import { monitor } from "../dashboards/monitor.js";
import { Button, Empty, Facts, Scroll } from "../ui/controls.js";
import { useDialog } from "../ui/dialog.js";
import { toastError } from "../ui/toasts.js";
import type { ResourceTab } from "../workspace/open-tabs.js";
import { useWorkspace } from "../workspace/workspace.js";
import { CreateTableDialog } from "./create-table.js";
import { TABLE_KINDS } from "./icons.js";
import { ResourceHeader } from "./resource-header.js";

export function DatasetView({ tab, dataset }: { tab: ResourceTab; dataset: DatasetInfo }): VNode {
  const workspace = useWorkspace();
  const [dialog, show] = useDialog();
  const { tables, routines } = dataset;
  const facts = {
    "Dataset ID": tab.path,
    Description: dataset.description,
    Created: formatInstant(dataset.created),
    "Logical size": formatBytes(tables.reduce((sum, { logicalBytes }) => sum + logicalBytes, 0)),
  };
  const loss = `${plural(tables.length, "table or view", "tables and views")}${routines.length ? `, with ${plural(routines.length, "routine")}` : ""}`;
  return (
    <>
      <ResourceHeader
        tab={tab}
        icon={Folder}
        kind="Dataset"
        loss={loss}
        onDelete={() => workspace.query(`DROP SCHEMA ${quoteName(tab.path)} CASCADE`)}
      >
        <Button
          kind="quiet"
          icon={Plus}
          onClick={() => show((onClose) => <CreateTableDialog dataset={tab.path} onClose={onClose} />)}
        >
          Create table
        </Button>
        <Button
          kind="quiet"
          icon={Activity}
          title="Open a dashboard of this dataset's freshness and growth"
          onClick={() => monitor(workspace, tab.path).catch(toastError)}
        >
          Monitor
        </Button>
      </ResourceHeader>
      <div class="padded">
        <Facts facts={facts} />
      </div>
      {tables.length ? (
        <Scroll label="Tables">
          <table class="table">
            <thead>
              <tr>
                <th>Name</th>
                <th>Type</th>
                <th class="number">Rows</th>
                <th class="number">Size</th>
                <th class="number">Last modified</th>
              </tr>
            </thead>
            <tbody>
              {tables.map((table) => (
                <tr key={table.name}>
                  <th scope="row">
                    <button
                      type="button"
                      class="link"
                      onClick={() => workspace.tabs.openResource("table", fullName(table))}
                    >
                      {table.name}
                    </button>
                  </th>
                  <td>{TABLE_KINDS[table.type].name}</td>
                  <td class="number">{isStored(table) && formatCount(table.rowCount)}</td>
                  <td class="number">{isStored(table) && formatBytes(table.logicalBytes)}</td>
                  <td class="number">{formatInstant(table.modified)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </Scroll>
      ) : (
        <Empty icon={Table2} title="No tables yet">
          Press Create table, or drop a file anywhere on this page.
        </Empty>
      )}
      {dialog}
    </>
  );
}
