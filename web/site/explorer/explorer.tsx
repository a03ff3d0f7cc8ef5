// Projects, datasets, tables, routines, saved queries and files, as one tree.

import { useComputed } from "@preact/signals";
import { Bookmark, Boxes, FolderPlus, HardDrive, Layers, Plus, Table2, Upload } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DatasetInfo, TableInfo } from "tabquery";
import { foldShards, fullName, isStored } from "../../shared/catalog.js";
import { formatBytes, formatCompact } from "../../shared/format.js";
import { useDialog } from "../ui/dialog.js";
import { Menu } from "../ui/menu.js";
import type { ResourceTab } from "../workspace/open-tabs.js";
import { type SavedQuery, useWorkspace } from "../workspace/workspace.js";
import { CreateDatasetDialog, UploadDialog } from "./create-dialogs.js";
import { CreateTableDialog } from "./create-table.js";
import { TAB_ICONS, TABLE_KINDS } from "./icons.js";
import { filterTree, Tree, type TreeNode } from "./tree.js";

export function Explorer(): VNode {
  const { catalog, files, savedQueries, tabs } = useWorkspace();
  const [search, setSearch] = useState("");
  const [dialog, show] = useDialog();
  const createTable = (dataset?: string) =>
    show((onClose) => <CreateTableDialog dataset={dataset} onClose={onClose} />);
  const upload = () => show((onClose) => <UploadDialog onClose={onClose} />);
  // Computed, so that typing in a query does not draw the tree again.
  const selected = useComputed(() => (tabs.active?.kind === "query" ? tabs.active.savedId : tabs.active?.id)).value;

  const resource = (kind: ResourceTab["kind"], path: string, label: string): TreeNode => ({
    id: `${kind}:${path}`,
    label,
    icon: TAB_ICONS[kind],
    open: () => tabs.openResource(kind, path),
  });
  const tableNode = (table: TableInfo): TreeNode => ({
    ...resource("table", fullName(table), table.name),
    icon: TABLE_KINDS[table.type].icon,
    note: isStored(table) ? formatCompact(table.rowCount) : TABLE_KINDS[table.type].name.split(" ")[0]?.toLowerCase(),
  });
  function datasetNode({ project, name, tables, routines }: DatasetInfo): TreeNode {
    const path = `${project}.${name}`;
    const children = [
      ...foldShards(tables).map(({ prefix, tables: shards }): TreeNode => {
        const nodes = shards.map(tableNode).reverse();
        if (nodes[0] && nodes.length === 1) return nodes[0];
        return {
          id: `shards:${path}.${prefix}`,
          label: `${prefix} (${nodes.length})`,
          icon: Layers,
          startsFolded: true,
          children: nodes,
        };
      }),
      ...routines.map((routine) => resource("routine", `${path}.${routine.name}`, routine.name)),
    ];
    const hint = { id: `empty:${path}`, label: "Create a table", open: () => createTable(path) };
    return { ...resource("dataset", path, name), children: children.length ? children : [hint] };
  }
  function openSaved({ id, name, sql, settings }: SavedQuery): void {
    const opened = tabs.all.value.find((tab) => tab.kind === "query" && tab.savedId === id);
    if (opened) tabs.open(opened);
    else tabs.openQuery({ title: name, sql, settings, savedId: id });
  }

  const { datasets, defaultProject } = catalog.value;
  const nodes: TreeNode[] = [...new Set([defaultProject, ...datasets.map(({ project }) => project)])].map(
    (project) => ({
      id: `project:${project}`,
      label: project,
      icon: Boxes,
      children: datasets.filter((dataset) => dataset.project === project).map(datasetNode),
    }),
  );
  const saved = savedQueries.all.value.map((query) => ({
    id: query.id,
    label: query.name,
    icon: TAB_ICONS.query,
    open: () => openSaved(query),
  }));
  if (saved.length) nodes.push({ id: "saved", label: "Saved queries", icon: Bookmark, children: saved });
  const stored = files.value.map(({ uri, sizeBytes }) => ({
    ...resource("file", uri, uri.replace(/^gs:\/\//, "")),
    note: formatBytes(sizeBytes),
  }));
  nodes.push({
    id: "files",
    label: "Files",
    icon: HardDrive,
    children: stored.length ? stored : [{ id: "upload", label: "Upload files", open: upload }],
  });
  const shown = search.trim() ? filterTree(nodes, search.trim()) : nodes;

  return (
    <nav class="fill" aria-label="Explorer">
      <div class="explorer-tools row">
        <input
          type="search"
          aria-label="Search the explorer"
          placeholder="Search"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <Menu
          icon={Plus}
          items={[
            { label: "Create table", icon: Table2, action: createTable },
            {
              label: "Create dataset",
              icon: FolderPlus,
              action: () => show((onClose) => <CreateDatasetDialog onClose={onClose} />),
            },
            { label: "Upload to the file store", icon: Upload, action: upload },
          ]}
        >
          Add
        </Menu>
      </div>
      {shown.length ? (
        <Tree key={!!search} label="Resources" nodes={shown} selected={selected} />
      ) : (
        <p class="padded muted">No name has this text. Try a shorter one.</p>
      )}
      {dialog}
    </nav>
  );
}
