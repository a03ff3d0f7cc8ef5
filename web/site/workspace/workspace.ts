// A database and everything that the console keeps about it. Views get theirs from `WorkspaceContext`.

import { batch, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type {
  Catalog,
  ClockReading,
  Database,
  FileInfo,
  LoadOptions,
  LoadResult,
  QueryOptions,
  QueryResult,
  Schedule,
  Source,
} from "tabquery";
import { EMPTY_CATALOG } from "../../shared/catalog.js";
import { Comparison } from "../compare/comparison.js";
import type { Dashboard } from "../dashboards/model.js";
import { remembered } from "../ui/remembered.js";
import { DOCUMENT_BUCKET, Documents } from "./documents.js";
import { JobHistory, type QuerySettings } from "./history.js";
import { OpenTabs } from "./open-tabs.js";
import { Run } from "./run.js";

export type ViewName = "start" | "query" | "compare" | "dashboards" | "schedules" | "history" | "labs";

export interface SavedQuery {
  readonly id: string;
  readonly name: string;
  readonly sql: string;
  readonly settings: QuerySettings;
}

/** Scheduled queries and expiry change the database with no word to the page. */
const POLL_MS = 20_000;

export class Workspace {
  /** The view that the latest action asked for. Whoever draws the workspace decides what follows from that. */
  readonly view = signal<ViewName>("start");
  readonly catalog = signal<Catalog>(EMPTY_CATALOG);
  readonly files = signal<readonly FileInfo[]>([]);
  readonly schedules = signal<readonly Schedule[]>([]);
  readonly clock = signal<ClockReading | undefined>(undefined);
  /** Goes up whenever a query's answer may have changed. */
  readonly revision = signal(0);
  /** A lab's clock only moves forward, because its story and its replay depend on the date. */
  canSetClock = true;
  readonly history = new JobHistory();
  readonly savedQueries: Documents<SavedQuery>;
  readonly dashboards: Documents<Dashboard>;
  readonly dashboardId;
  readonly tabs: OpenTabs;
  readonly comparison: Comparison;
  #poll?: ReturnType<typeof setInterval>;
  #latestState = "";

  private constructor(
    readonly db: Database,
    readonly storage: string | undefined,
  ) {
    this.savedQueries = new Documents(db, "queries");
    this.dashboards = new Documents(db, "dashboards");
    this.dashboardId = remembered(storage && `${storage}:dashboard`, "");
    this.tabs = new OpenTabs(storage, () => this.show("query"));
    this.comparison = new Comparison(this, storage && `${storage}:compare`);
  }

  /** Takes over `db`. Open tabs and job history are kept under the name `storage`, or without one not at all. */
  static async over(db: Database, storage?: string): Promise<Workspace> {
    const workspace = new Workspace(db, storage);
    await Promise.all([workspace.reload(), storage && workspace.history.keepIn(storage)]);
    workspace.#poll = setInterval(() => workspace.#refresh(false), POLL_MS);
    return workspace;
  }

  show(view: ViewName): void {
    this.view.value = view;
  }

  /** Runs SQL as a job that the history lists. */
  query(sql: string, options: QueryOptions = {}): Promise<QueryResult> {
    const { useCache, destination, writeDisposition, maximumBytesBilled, disabledRules, defaultDataset } = options;
    if (options.dryRun) return this.db.query(sql, options);
    const settings = { useCache, destination, writeDisposition, maximumBytesBilled, disabledRules, defaultDataset };
    const start = (signal: AbortSignal) =>
      this.db.query(sql, { profile: true, ...options, useCache: useCache ?? true, signal });
    const report = ({ rowCount, stats, plan }: QueryResult) => ({ rowCount, stats, plan });
    const job = this.history.track({ kind: "query", text: sql, settings }, options.signal, start, report);
    return this.change(job, ({ stats }) => stats.statementType !== "SELECT" || !!destination);
  }

  run(sql: string, settings: QueryOptions = {}, offset = 0): Run {
    return new Run(sql, (call) => this.query(sql, { ...settings, ...call }), offset);
  }

  /** Loads a file as a job that the history lists. */
  load(table: string, source: Source, options: LoadOptions = {}): Promise<LoadResult> {
    // The user's own data may exist nowhere else, so the browser is asked not to clear it when space runs low.
    if (this.storage) navigator.storage?.persist();
    const text = `Load ${source instanceof File ? source.name : "a file"} into ${table}`;
    const start = (signal: AbortSignal) => this.db.load(table, source, { ...options, signal });
    return this.change(
      this.history.track({ kind: "load", text }, options.signal, start, ({ rowCount }) => ({ rowCount })),
    );
  }

  /** A file of the file store. */
  async file(uri: string): Promise<File> {
    return new File([await this.db.files.get(uri)], uri);
  }

  /** Waits for work that may change the database, and then shows what it left. A failure may leave changes too. */
  async change<T>(work: Promise<T>, hasChanged: (value: T) => boolean = () => true): Promise<T> {
    // A call that is stopped in the queue must end at once, and a refresh waits for the writes before it.
    if (await work.then(hasChanged, () => void this.#refresh(true))) await this.#refresh(true);
    return work;
  }

  /** Reads everything afresh, as after `db.restore`. */
  async reload(): Promise<void> {
    await Promise.all([this.#refresh(true), this.savedQueries.read(), this.dashboards.read()]);
  }

  close(): Promise<void> {
    clearInterval(this.#poll);
    return this.db.close();
  }

  async #refresh(isChanged: boolean): Promise<void> {
    const { db } = this;
    // What cannot be read just now stays as it was shown.
    const [catalog, files, schedules, clock] = await Promise.all([
      db.catalog().catch(() => this.catalog.value),
      db.files.list().catch(() => this.files.value),
      db.schedules.list().catch(() => this.schedules.value),
      db.clock.read().catch(() => this.clock.value),
    ]);
    const state = JSON.stringify([catalog, schedules]);
    batch(() => {
      this.clock.value = clock;
      if (!isChanged && state === this.#latestState) return;
      this.#latestState = state;
      this.catalog.value = catalog;
      this.files.value = files.filter(({ uri }) => !uri.startsWith(DOCUMENT_BUCKET));
      this.schedules.value = schedules;
      this.revision.value++;
    });
  }
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error("This view must be drawn inside a WorkspaceContext");
  return workspace;
}
