// Plays a lab as its author wrote it, to show that each solution passes, the rest fail, and the claims are true.

import type { Database, QueryOptions } from "tabquery";
import type { Host } from "../cli/host.js";
import { runCommand } from "../cli/run.js";
import { splitCommands } from "../cli/words.js";
import { messageOf } from "../shared/format.js";
import { isHarmlessScript } from "../shared/read-only.js";
import { type Answer, DASHBOARD_FOLDER, settingsOf } from "./checks.js";
import { type Attempt, judgesQuery, type Lab, type Step } from "./format.js";
import { type Measures, measure } from "./measures.js";
import { MEASURES } from "./schema.js";
import { LabSession, type Opener } from "./session.js";

export interface StepReport {
  readonly step: Step;
  readonly faults: string[];
  /** For a step that claims a saving: what the starting query and the solution took. */
  before?: Measures;
  after?: Measures;
  /** Whether the solution's rows are the same on both seeds, so that pasting them would pass. */
  isPastable?: boolean;
}

export interface RehearsalOptions {
  /** Leaves out what should fail: the starting queries and the wrong answers. */
  readonly skipsFailures?: boolean;
  readonly skipsClaims?: boolean;
  /** How many runs a claim's time is the best of. */
  readonly runs?: number;
  readonly signal?: AbortSignal;
}

const RUNAWAY_MS = 1000;
/** How much more than the solution a starting query may take once a rule has erased the difference. */
const ERASED_ALLOWANCE = 1.1;

async function runShell(db: Database, text: string): Promise<void> {
  let remark = "";
  const noDisk = () => Promise.reject(new Error("A lab's commands can use only gs:// files"));
  const host: Host = {
    database: async () => db,
    signal: new AbortController().signal,
    print() {},
    progress() {},
    remark(text) {
      remark = text;
    },
    confirm: async () => true,
    input: async () => "",
    readFile: noDisk,
    writeFile: noDisk,
  };
  for (const [, ...words] of splitCommands(text) ?? [])
    if (await runCommand(words, host, { name: "bq", extras: {} })) throw new Error(remark);
}

/** Does what an attempt says, as a learner would, and gives what they would hand in. */
async function perform(session: LabSession, step: Step, attempt: Attempt, signal?: AbortSignal): Promise<Answer> {
  const { db } = session;
  const { sql = "", shell, schedule, tile, maximumBytesBilled } = attempt;
  if (schedule) await db.schedules.create(schedule, { replace: true });
  if (step.wait) await session.waitUntil(step.wait.until, signal);
  if (shell) await runShell(db, shell);
  if (sql && !judgesQuery(step)) await db.query(sql, { ...settingsOf(step), signal });
  if (tile) {
    const rules = [{ column: tile.column, test: ">", value: String(tile.above), tone: "bad" }];
    const tiles = [{ id: step.id, title: step.title, kind: "table", sql: tile.sql, x: "", y: "", width: 4, rules }];
    const dashboard = JSON.stringify({ id: "lab", name: step.title, tiles });
    await db.files.put(`${DASHBOARD_FOLDER}lab.json`, new Blob([dashboard]));
  }
  return { sql, maximumBytesBilled, choice: step.question?.answer };
}

async function weighClaims(db: Database, report: StepReport, runs: number): Promise<void> {
  const { step, faults } = report;
  const weigh = async (options: QueryOptions): Promise<[Measures, Measures]> => {
    const run = async ({ sql = "" }: Attempt) => measure(await db.query(sql, { useCache: false, ...options }));
    return [await run(step.start), await run(step.solution)];
  };
  const [before, after] = await weigh({ disabledRules: step.off, profile: true });
  // A busy machine only ever adds time, and taking turns shares that out.
  for (let round = 0; round < runs; round++) {
    const [start, solution] = await weigh({ disabledRules: step.off });
    before.time = Math.min(round ? before.time : Infinity, start.time);
    after.time = Math.min(round ? after.time : Infinity, solution.time);
  }
  Object.assign(report, { before, after });
  const erased = step.erased && (await weigh({ profile: true }));
  for (const name of MEASURES) {
    const claim = step.saves[name];
    if (!claim) continue;
    if (!before[name] || before[name] < claim * after[name])
      faults.push(`It claims to save ${name} ${claim}-fold, but goes from ${before[name]} to ${after[name]}.`);
    const [start, solution] = erased ? erased.map((measures) => measures[name]) : [];
    if (start && start > (solution ?? 0) * ERASED_ALLOWANCE)
      faults.push(`With every rule on, the starting query still takes ${start} ${name} against ${solution}.`);
  }
}

/** Gives a report for each step, as it is played. */
export async function* rehearse(open: Opener, lab: Lab, options: RehearsalOptions = {}): AsyncGenerator<StepReport> {
  const { skipsFailures, skipsClaims, runs = 0, signal } = options;
  const session = await LabSession.start(open, lab, 1, signal);

  /** An attempt that changes the database gets a copy of it. */
  async function passes(step: Step, attempt: Attempt): Promise<boolean> {
    const writes =
      attempt.shell || attempt.tile || step.solution.schedule || (attempt.sql && !isHarmlessScript(attempt.sql));
    const stage = writes ? await LabSession.start(open, lab, 1, signal) : session;
    try {
      if (writes) for (const entry of session.journal) await stage.resume(entry, signal);
      const answer = await perform(stage, step, attempt, signal).catch((error: Error) => {
        if (attempt === step.wrong) throw new Error(`The wrong answer is not plausible: ${error.message}`);
        return { sql: attempt.sql ?? "" };
      });
      // Where only a question is asked, running the starting query is not yet an answer.
      const handedIn = attempt === step.start && !judgesQuery(step) ? { sql: answer.sql } : answer;
      const patience = step.runaway && attempt === step.start ? RUNAWAY_MS : undefined;
      const { isPassed, findings } = await stage.check(step, handedIn, signal, patience);
      const [{ text = "" } = {}] = findings;
      if (attempt === step.wrong && /^Your query fails: (Syntax|Unrecognized|Not found)/.test(text))
        throw new Error(`The wrong answer is not plausible. ${text}`);
      return isPassed;
    } finally {
      if (writes) await stage.close();
    }
  }

  try {
    for (const step of lab.steps) {
      const report: StepReport = { step, faults: [] };
      const attempt = (work: () => Promise<unknown>) =>
        work().catch((error) => {
          signal?.throwIfAborted();
          report.faults.push(messageOf(error));
        });
      if (!skipsFailures) {
        await attempt(async () => {
          if (await passes(step, step.start)) throw new Error("The step passes before the learner has done anything.");
          if (step.wrong && (await passes(step, step.wrong))) throw new Error("The wrong answer passes.");
        });
      }
      await attempt(async () => {
        const { findings } = await session.check(step, await perform(session, step, step.solution, signal), signal);
        for (const { isMet, text } of findings) if (!isMet) report.faults.push(`The solution fails. ${text}`);
        if (!skipsFailures && step.rows && !report.faults.length) report.isPastable = await session.isPastable(step);
        if (!skipsClaims && Object.keys(step.saves).length) await weighClaims(session.db, report, runs);
      });
      yield report;
    }
  } finally {
    await session.close();
  }
}
