// The jobs that were started from the console, newest first, kept in IndexedDB beside the database.

import { signal } from "@preact/signals";
import { clear, createStore, delMany, set, type UseStore, values } from "idb-keyval";
import type { ErrorReason, QueryOptions, QueryPlan, QueryStats, TabqueryError } from "tabquery";
import { newId } from "./documents.js";

export type QuerySettings = Pick<
  QueryOptions,
  | "useCache"
  | "destination"
  | "writeDisposition"
  | "maximumBytesBilled"
  | "disabledRules"
  | "defaultDataset"
  | "slotMemoryBytes"
>;

export interface Job {
  readonly id: string;
  readonly kind: "query" | "load";
  /** A query's SQL, or a load's source and table. */
  readonly text: string;
  readonly settings?: QuerySettings;
  /** In epoch milliseconds, by the machine's clock. */
  readonly start: number;
  readonly end?: number;
  /** Present while it runs. */
  readonly stop?: () => void;
  readonly rowCount?: number;
  readonly stats?: QueryStats;
  readonly plan?: QueryPlan;
  readonly error?: { readonly reason: ErrorReason; readonly message: string };
}

const MOST_JOBS = 200;

export class JobHistory {
  readonly jobs = signal<readonly Job[]>([]);
  #store?: UseStore;

  async keepIn(storage: string): Promise<void> {
    this.#store = createStore(`${storage}-jobs`, "jobs");
    this.jobs.value = (await values<Job>(this.#store)).sort((a, b) => b.start - a.start);
  }

  /** Lists a job while it runs, and then stores how it ended. `start` is given a signal that follows `signal` and `stop`. */
  async track<T>(
    about: Pick<Job, "kind" | "text" | "settings">,
    signal: AbortSignal | undefined,
    start: (signal: AbortSignal) => Promise<T>,
    report: (value: T) => Partial<Job>,
  ): Promise<T> {
    const stopper = new AbortController();
    const work = start(signal ? AbortSignal.any([signal, stopper.signal]) : stopper.signal);
    const job: Job = { ...about, id: newId(), start: Date.now(), stop: () => stopper.abort() };
    const forgotten = this.jobs.value.slice(MOST_JOBS - 1).map(({ id }) => id);
    this.jobs.value = [job, ...this.jobs.value.slice(0, MOST_JOBS - 1)];
    const ending = await work.then(report, ({ reason, message, plan }: TabqueryError) => ({
      error: { reason, message },
      plan,
    }));
    const ended = { ...job, ...ending, stop: undefined, end: Date.now() };
    this.jobs.value = this.jobs.value.map((other) => (other === job ? ended : other));
    // A full disk loses the record of a job, which must not fail the job.
    if (this.#store) Promise.allSettled([set(job.id, ended, this.#store), delMany(forgotten, this.#store)]);
    return work;
  }

  async clear(): Promise<void> {
    this.jobs.value = this.jobs.value.filter(({ end }) => end === undefined);
    if (this.#store) await clear(this.#store);
  }
}
