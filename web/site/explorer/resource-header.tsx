import { type LucideIcon, Trash2 } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { Button } from "../ui/controls.js";
import { Confirm, useDialog } from "../ui/dialog.js";
import type { ResourceTab } from "../workspace/open-tabs.js";
import { useWorkspace } from "../workspace/workspace.js";

interface HeaderProps {
  tab: ResourceTab;
  icon: LucideIcon;
  /** Such as `Table`. */
  kind: string;
  /** What goes with it when it is deleted. */
  loss?: string;
  onDelete: () => Promise<unknown>;
  children?: ComponentChildren;
}

export function ResourceHeader({ tab, icon: Icon, kind, loss, onDelete, children }: HeaderProps): VNode {
  const { tabs } = useWorkspace();
  const [dialog, show] = useDialog();
  const confirm = (onClose: () => void) => (
    <Confirm
      title={`Delete ${kind.toLowerCase()}`}
      action="Delete"
      onConfirm={() => onDelete().then(() => tabs.close(tab.id))}
      onClose={onClose}
    >
      This deletes <b>{tab.path}</b>
      {loss && ` and its ${loss}`}.
    </Confirm>
  );
  return (
    <div class="toolbar resource-header">
      <Icon class="muted" />
      <h2 class="clip">{tab.title}</h2>
      <span class="badge">{kind}</span>
      <span class="push" />
      {children}
      <Button kind="quiet" icon={Trash2} onClick={() => show(confirm)}>
        Delete
      </Button>
      {dialog}
    </div>
  );
}
