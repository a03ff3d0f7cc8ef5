// A tree that works as a desktop's does: arrows move and fold, Enter opens.

import { ChevronDown, ChevronRight, type LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { moveFocus } from "../ui/keys.js";

export interface TreeNode {
  readonly id: string;
  readonly label: string;
  readonly icon?: LucideIcon;
  readonly note?: string;
  readonly children?: readonly TreeNode[];
  readonly startsFolded?: boolean;
  readonly open?: () => void;
}

/** The nodes that match, with those above and below them. */
export function filterTree(nodes: readonly TreeNode[], text: string): TreeNode[] {
  return nodes.flatMap((node) => {
    if (node.label.toLowerCase().includes(text.toLowerCase())) return [node];
    const children = filterTree(node.children ?? [], text);
    return children.length ? [{ ...node, children, startsFolded: false }] : [];
  });
}

const MOST_CHILDREN = 400;

function childrenOf({ id, children = [] }: TreeNode): readonly TreeNode[] {
  if (children.length <= MOST_CHILDREN) return children;
  return [
    ...children.slice(0, MOST_CHILDREN),
    { id: `more:${id}`, label: `Search to see ${children.length - MOST_CHILDREN} more` },
  ];
}

export function Tree({
  nodes,
  label,
  selected,
}: {
  nodes: readonly TreeNode[];
  label: string;
  selected?: string;
}): VNode {
  const [folded, setFolded] = useState<Record<string, boolean>>({});
  const [focused, setFocused] = useState<string>();
  const isOpen = (node: TreeNode) => !!node.children && !(folded[node.id] ?? node.startsFolded);
  const visible = (some: readonly TreeNode[], level: number): { node: TreeNode; level: number }[] =>
    some.flatMap((node) => [{ node, level }, ...(isOpen(node) ? visible(childrenOf(node), level + 1) : [])]);
  const rows = visible(nodes, 1);
  const stop = (rows.find(({ node }) => node.id === focused) ?? rows[0])?.node;
  const fold = (node: TreeNode, isFolded: boolean) => setFolded({ ...folded, [node.id]: isFolded });
  const activate = (node: TreeNode) => {
    node.open?.();
    fold(node, !node.open && isOpen(node));
  };

  function onKeyDown(event: KeyboardEvent, at: number): void {
    const { node, level } = rows[at] ?? {};
    if (!node || !level) return;
    const focus = (row: number) =>
      ((event.currentTarget as Element).parentElement?.children[row] as HTMLElement | undefined)?.focus();
    if (event.key === "Enter" || event.key === " ") activate(node);
    else if (event.key === "ArrowRight") isOpen(node) ? focus(at + 1) : fold(node, false);
    else if (event.key !== "ArrowLeft") return;
    else if (isOpen(node)) fold(node, true);
    else focus(rows.findLastIndex((row, before) => before < at && row.level < level));
    event.preventDefault();
  }

  return (
    <div
      class="tree scroll"
      role="tree"
      aria-label={label}
      onKeyDown={(event) => moveFocus(event, "[role=treeitem]", "y")}
    >
      {rows.map(({ node, level }, at) => (
        <div
          key={node.id}
          role="treeitem"
          title={node.label}
          aria-level={level}
          aria-expanded={node.children && isOpen(node)}
          aria-selected={node.id === selected}
          tabIndex={node === stop ? 0 : -1}
          style={{ paddingLeft: `${(level - 1) * 12}px` }}
          onFocus={() => setFocused(node.id)}
          onKeyDown={(event) => onKeyDown(event, at)}
          onClick={(event) =>
            node.children && (event.target as Element).closest(".fold") ? fold(node, isOpen(node)) : activate(node)
          }
        >
          <span class="fold">{node.children && (isOpen(node) ? <ChevronDown /> : <ChevronRight />)}</span>
          {node.icon && <node.icon />}
          <span class={node.icon || !node.open ? "clip" : "clip link"}>{node.label}</span>
          {node.note && <small>{node.note}</small>}
        </div>
      ))}
    </div>
  );
}
