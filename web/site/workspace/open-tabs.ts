// What is open in the Query view.

import type { EditorState } from "@codemirror/state";
import { type Signal, signal } from "@preact/signals";
import { remembered } from "../ui/remembered.js";
import { newId } from "./documents.js";
import type { QuerySettings } from "./history.js";
import type { Run } from "./run.js";

export interface QueryTab {
  readonly kind: "query";
  readonly id: string;
  readonly title: string;
  readonly sql: string;
  readonly settings: QuerySettings;
  /** The saved query that it edits. */
  readonly savedId?: string;
  /** Whether it came from a link and has not been run. */
  readonly isShared?: boolean;
}

/** Something in the explorer. Its `id` is its kind and its `path`, which is a full name or an address. */
export interface ResourceTab {
  readonly kind: "dataset" | "table" | "routine" | "file";
  readonly id: string;
  readonly title: string;
  readonly path: string;
}

export type Tab = QueryTab | ResourceTab;

const MOST_CLOSED = 10;

export class OpenTabs {
  readonly all: Signal<readonly Tab[]>;
  readonly activeId: Signal<string>;
  /** Each query tab's latest run. */
  readonly runs = signal<Readonly<Record<string, Run | undefined>>>({});
  /** Each query tab's undo history and cursor, while another is shown. */
  readonly memories = new Map<string, { state?: EditorState }>();
  /** The last few query tabs that were closed, the latest last. */
  readonly closed: Signal<readonly QueryTab[]>;

  constructor(
    storage: string | undefined,
    private readonly onOpen: () => void,
  ) {
    const first: Tab = { kind: "query", id: newId(), title: "Query 1", sql: "", settings: {} };
    this.all = remembered<readonly Tab[]>(storage && `${storage}:tabs`, [first]);
    this.closed = remembered(storage && `${storage}:closed-tabs`, []);
    this.activeId = remembered(storage && `${storage}:active-tab`, first.id);
  }

  get active(): Tab | undefined {
    return this.all.value.find(({ id }) => id === this.activeId.value) ?? this.all.value[0];
  }

  open<T extends Tab>(tab: T): T {
    if (!this.all.value.some(({ id }) => id === tab.id)) this.all.value = [...this.all.value, tab];
    this.closed.value = this.closed.value.filter(({ id }) => id !== tab.id);
    this.activeId.value = tab.id;
    this.onOpen();
    return tab;
  }

  openQuery(query: Partial<QueryTab> = {}): QueryTab {
    let number = 1;
    while (this.all.value.some(({ title }) => title === `Query ${number}`)) number++;
    return this.open({ kind: "query", id: newId(), title: `Query ${number}`, sql: "", settings: {}, ...query });
  }

  /** A table or a routine shows the last part of its name, and a file the last part of its address. */
  openResource(kind: ResourceTab["kind"], path: string): void {
    const title = path.split(kind === "file" ? "/" : ".").at(-1) ?? path;
    this.open({ kind, id: `${kind}:${path}`, title, path });
  }

  update(id: string, changes: Partial<QueryTab>): void {
    this.all.value = this.all.value.map((tab) =>
      tab.id === id && tab.kind === "query" ? { ...tab, ...changes } : tab,
    );
  }

  setRun(id: string, run: Run | undefined): void {
    this.runs.value[id]?.stop();
    this.runs.value = { ...this.runs.value, [id]: run };
  }

  close(id: string): void {
    const at = this.all.value.findIndex((tab) => tab.id === id);
    const tab = this.all.value[at];
    if (tab?.kind === "query" && tab.sql.trim()) this.closed.value = [...this.closed.value, tab].slice(-MOST_CLOSED);
    const wasActive = this.active === tab;
    this.setRun(id, undefined);
    this.all.value = this.all.value.filter((other) => other !== tab);
    if (wasActive) this.activeId.value = this.all.value[Math.max(at - 1, 0)]?.id ?? "";
  }
}
