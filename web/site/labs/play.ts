// One learner's sitting at one lab: its database, its console, and the progress that it saves.

import { signal } from "@preact/signals";
import { open } from "tabquery";
import { settingsOf } from "../../labs/checks.js";
import { judgesQuery, type Lab, type Step } from "../../labs/format.js";
import { LabSession, type Verdict } from "../../labs/session.js";
import { type Progress, passedSteps, type StepNotes } from "../../labs/submission.js";
import { toastError } from "../ui/toasts.js";
import type { QueryTab } from "../workspace/open-tabs.js";
import { Workspace } from "../workspace/workspace.js";
import type { Shelf } from "./shelf.js";

const tabIdOf = (step: Step): string => `step:${step.id}`;

export class Play {
  readonly hasShell = signal(false);
  /** Of this sitting, by step. */
  readonly verdicts = signal<Readonly<Record<string, Verdict | undefined>>>({});
  /** Present while a check runs or the clock is wound. */
  readonly stopper = signal<AbortController | undefined>(undefined);
  readonly #unsubscribe: () => void;

  private constructor(
    private readonly shelf: Shelf,
    private readonly learner: string,
    private readonly session: LabSession,
    readonly workspace: Workspace,
  ) {
    const { tabs } = workspace;
    workspace.canSetClock = false;
    tabs.all.value = this.progress.tabs.map(({ id, title, sql }): QueryTab => {
      const step = this.lab.steps.find((step) => tabIdOf(step) === id);
      return { kind: "query", id, title, sql, settings: step ? settingsOf(step) : { useCache: false } };
    });
    session.onChange = () => this.#save({ journal: [...session.journal] });
    this.#unsubscribe = tabs.all.subscribe((all) =>
      this.#save({
        tabs: all.flatMap((tab) => (tab.kind === "query" ? { id: tab.id, title: tab.title, sql: tab.sql } : [])),
      }),
    );
    this.goTo(this.step);
  }

  /** Makes the lab's data, and does again whatever the learner had done to it. */
  static async begin(shelf: Shelf, lab: Lab, learner: string, signal: AbortSignal): Promise<Play> {
    const { size, journal } = shelf.progressOf(lab, learner);
    const session = await LabSession.start(open, lab, size, signal);
    signal.addEventListener("abort", () => session.close());
    try {
      for (const entry of journal) await session.resume(entry, signal);
      const workspace = await Workspace.over(session.db);
      if (signal.aborted) await workspace.close();
      signal.throwIfAborted();
      const play = new Play(shelf, learner, session, workspace);
      signal.addEventListener("abort", () => play.#end());
      return play;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  get lab(): Lab {
    return this.session.lab;
  }

  get progress(): Progress {
    return this.shelf.progressOf(this.lab, this.learner);
  }

  get step(): Step {
    return this.lab.steps.find(({ id }) => id === this.progress.step) ?? (this.lab.steps[0] as Step);
  }

  get passed(): Set<string> {
    return passedSteps(this.progress);
  }

  notesOn({ id }: Step): StepNotes {
    return this.progress.notes[id] ?? {};
  }

  note(step: Step, changes: StepNotes): void {
    this.#save({ notes: { ...this.progress.notes, [step.id]: { ...this.notesOn(step), ...changes } } });
  }

  goTo(step: Step): void {
    this.stopper.value?.abort();
    this.#save({ step: step.id });
    this.hasShell.value = !!step.solution.shell && !!step.start.shell;
    this.#tabOf(step);
  }

  /** Puts SQL in the step's own tab. */
  write(step: Step, sql: string): void {
    this.workspace.tabs.update(this.#tabOf(step).id, { sql });
  }

  check(step: Step): Promise<void> {
    const { sql, settings } = judgesQuery(step) ? this.#tabOf(step) : { sql: "", settings: undefined };
    const { defaultDataset, maximumBytesBilled } = settings ?? {};
    const answer = { sql, defaultDataset, maximumBytesBilled, choice: this.notesOn(step).choice };
    return this.#work(async (signal) => {
      this.verdicts.value = { ...this.verdicts.value, [step.id]: undefined };
      const verdict = await this.session.check(step, answer, signal);
      this.verdicts.value = { ...this.verdicts.value, [step.id]: verdict };
    });
  }

  waitUntil(time: string): Promise<void> {
    return this.#work((signal) => this.workspace.change(this.session.waitUntil(time, signal)));
  }

  /** Times the starting query against the learner's. */
  compare(step: Step, disabledRules: readonly string[]): void {
    const { sql, settings } = this.#tabOf(step);
    const { comparison } = this.workspace;
    comparison.choose({
      A: { title: "The starting query", sql: step.start.sql ?? "", settings: { disabledRules } },
      B: { title: "Yours", sql, settings: { ...settings, disabledRules } },
    });
    comparison.run();
    this.workspace.show("compare");
  }

  /** Opens it, as it was left or else with the starting query. */
  #tabOf(step: Step): QueryTab {
    const { tabs } = this.workspace;
    const id = tabIdOf(step);
    const old = [...tabs.all.value, ...tabs.closed.value].find((tab) => tab.id === id) as QueryTab | undefined;
    const title = `Step ${this.lab.steps.indexOf(step) + 1}`;
    return tabs.open(old ?? { kind: "query", id, title, sql: step.start.sql ?? "", settings: settingsOf(step) });
  }

  async #work(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    if (this.stopper.value) return;
    const stopper = new AbortController();
    this.stopper.value = stopper;
    await work(stopper.signal).catch((error) => stopper.signal.aborted || toastError(error));
    this.stopper.value = undefined;
  }

  #save(changes: Partial<Progress>): void {
    this.shelf.save(this.learner, this.lab.id, { ...this.progress, ...changes }).catch(toastError);
  }

  #end(): void {
    this.session.onChange = undefined;
    this.#unsubscribe();
    this.stopper.value?.abort();
    this.workspace.close();
  }
}
