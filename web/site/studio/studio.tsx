// The Query view: the explorer beside whatever is open.

import { FilePlus2, PanelLeft, Plus, Undo2, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { CreateTableDialog } from "../explorer/create-table.js";
import { Explorer } from "../explorer/explorer.js";
import { TAB_ICONS } from "../explorer/icons.js";
import { ResourceView } from "../explorer/resource-view.js";
import { Button, Empty } from "../ui/controls.js";
import { useDialog } from "../ui/dialog.js";
import { useDrop } from "../ui/files.js";
import { moveFocus } from "../ui/keys.js";
import { remembered } from "../ui/remembered.js";
import { Splitter } from "../ui/splitter.js";
import { useWorkspace } from "../workspace/workspace.js";
import { QueryView } from "./query-view.js";

const explorerWidth = remembered("explorer-width", 256);

function TabStrip(): VNode {
  const { tabs } = useWorkspace();
  const strip = useRef<HTMLDivElement>(null);
  const { active } = tabs;
  // biome-ignore lint/correctness/useExhaustiveDependencies: it follows the active tab
  useEffect(
    () => strip.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    [active?.id],
  );

  function onKeyDown(event: KeyboardEvent): void {
    moveFocus(event, "[role=tab]", "x")?.click();
    if (event.key !== "Delete" || !active) return;
    const closing = event.target as Element;
    ((closing.previousElementSibling ?? closing.nextElementSibling) as HTMLElement | null)?.focus();
    tabs.close(active.id);
  }

  return (
    <div ref={strip} class="tab-strip" role="tablist" aria-label="Open tabs" onKeyDown={onKeyDown}>
      {tabs.all.value.map((tab) => {
        const Icon = TAB_ICONS[tab.kind];
        return (
          <button
            key={tab.id}
            type="button"
            role="tab"
            title={tab.kind === "query" ? tab.title : tab.path}
            aria-selected={tab === active}
            aria-keyshortcuts="Delete"
            tabIndex={tab === active ? 0 : -1}
            onClick={(event) => ((event.target as Element).closest(".close") ? tabs.close(tab.id) : tabs.open(tab))}
            onAuxClick={({ button }) => button === 1 && tabs.close(tab.id)}
          >
            <Icon />
            <span class="clip">{tab.title}</span>
            <span class="close" title="Close (Delete)" aria-hidden="true">
              <X />
            </span>
          </button>
        );
      })}
    </div>
  );
}

export function Studio(): VNode {
  const { tabs } = useWorkspace();
  const [hasExplorer, setExplorer] = useState(innerWidth > 700);
  const [dialog, show] = useDialog();
  const drop = useDrop(([file]) => show((onClose) => <CreateTableDialog file={file} onClose={onClose} />));
  const { active } = tabs;
  const closed = tabs.closed.value.at(-1);
  return (
    <div class="studio" {...drop}>
      <h1 class="unseen">Query</h1>
      {hasExplorer && (
        <>
          <div class="explorer" style={{ width: `${explorerWidth.value}px` }}>
            <Explorer />
          </div>
          <Splitter label="Width of the explorer" pane="left" size={explorerWidth} min={180} max={520} />
        </>
      )}
      <div class="fill">
        <div class="tab-row row">
          <Button
            icon={PanelLeft}
            label={hasExplorer ? "Hide the explorer" : "Show the explorer"}
            onClick={() => setExplorer(!hasExplorer)}
          />
          {active && <TabStrip />}
          <Button icon={Plus} label="New query" onClick={() => tabs.openQuery()} />
          {closed && <Button icon={Undo2} label={`Reopen ${closed.title}`} onClick={() => tabs.open(closed)} />}
        </div>
        {active ? (
          <div key={active.id} class="fill" role="tabpanel" aria-label={active.title}>
            {active.kind === "query" ? <QueryView tab={active} /> : <ResourceView tab={active} />}
          </div>
        ) : (
          <Empty
            icon={FilePlus2}
            title="Nothing is open"
            actions={
              <Button kind="primary" onClick={() => tabs.openQuery()}>
                Write a query
              </Button>
            }
          >
            Start a query, or choose a table in the explorer.
          </Empty>
        )}
      </div>
      {dialog}
    </div>
  );
}
