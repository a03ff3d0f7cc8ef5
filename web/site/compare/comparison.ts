// Two queries, and what running them in turn has shown.

import { type Signal, signal } from "@preact/signals";
import { ensureReadOnly } from "../../shared/read-only.js";
import { remembered } from "../ui/remembered.js";
import type { Job, QuerySettings } from "../workspace/history.js";
import { Run } from "../workspace/run.js";
import type { Workspace } from "../workspace/workspace.js";
import { compareAnswers, type Verdict } from "./answers.js";

export interface Contender {
  readonly title: string;
  readonly sql: string;
  readonly settings: QuerySettings;
  /** The job that it was taken from, whose record shows until it runs here. */
  readonly jobId?: string;
}

export const contenderOf = ({ id, text, settings }: Job): Contender => ({
  title: "",
  sql: text,
  settings: settings ?? {},
  jobId: id,
});

export class Side {
  readonly contender: Signal<Contender>;
  readonly run = signal<Run | undefined>(undefined);
  /** Of the repeated runs, in milliseconds. */
  readonly timings = signal<readonly number[]>([]);

  constructor(
    readonly letter: "A" | "B",
    key: string | undefined,
  ) {
    this.contender = remembered(key && `${key}-${letter}`, { title: "", sql: "", settings: {} });
  }

  /** It never writes, whatever the run that it was taken from did. */
  get options(): QuerySettings {
    const { disabledRules, defaultDataset, maximumBytesBilled } = this.contender.value.settings;
    return { disabledRules, defaultDataset, maximumBytesBilled, useCache: false };
  }

  change(changes: Partial<Contender>): void {
    this.contender.value = { ...this.contender.value, ...changes };
  }
}

export class Comparison {
  readonly sides: readonly [Side, Side];
  /** The tab that both sides show. */
  readonly tab = signal("");
  readonly repeats = signal(5);
  readonly verdict = signal<Verdict | undefined>(undefined);
  /** Present while it runs. */
  readonly stopper = signal<AbortController | undefined>(undefined);

  /** With a `key`, its queries outlast a reload. */
  constructor(
    private readonly workspace: Workspace,
    key?: string,
  ) {
    this.sides = [new Side("A", key), new Side("B", key)];
  }

  /** Replaces the queries that are given, and forgets what was measured. */
  choose(contenders: { A?: Contender; B?: Contender }): void {
    this.#reset();
    for (const side of this.sides) side.contender.value = contenders[side.letter] ?? side.contender.value;
  }

  /** Runs each once for its plan and answer, and then both in turn for their times. */
  async run(): Promise<void> {
    this.#reset();
    const stopper = new AbortController();
    this.stopper.value = stopper;
    // A query's own failure shows on its side. Only stopping, or a table that vanishes, rejects here.
    await this.#measure(stopper.signal).catch(() => {});
    if (this.stopper.value === stopper) this.stopper.value = undefined;
  }

  stop(): void {
    this.stopper.value?.abort();
  }

  #reset(): void {
    this.stop();
    this.verdict.value = undefined;
    for (const side of this.sides) {
      side.run.value = undefined;
      side.timings.value = [];
    }
  }

  async #measure(signal: AbortSignal): Promise<void> {
    const { workspace } = this;
    const entries = this.sides.map((side) => ({
      side,
      sql: side.contender.value.sql,
      options: { ...side.options, signal },
    }));
    const results = [];
    for (const { side, sql, options } of entries) {
      signal.throwIfAborted();
      side.run.value = new Run(sql, async ({ onProgress }) => {
        await ensureReadOnly(workspace.db, sql, options);
        return workspace.query(sql, { ...options, onProgress });
      });
      results.push((await side.run.value.finished).result);
    }
    const [a, b] = results;
    if (!a || !b) return;
    this.verdict.value = await compareAnswers(a, b, signal);
    for (let round = 0; round < this.repeats.value; round++) {
      for (const { side, sql, options } of entries) {
        const { elapsedMs } = (await workspace.db.query(sql, options)).stats;
        side.timings.value = [...side.timings.value, elapsedMs];
      }
    }
  }
}
