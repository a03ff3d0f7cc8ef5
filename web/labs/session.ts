// A lab being played: the learner's database, and a smaller one from a second seed that follows it.

import type { Database, OpenOptions } from "tabquery";
import * as z from "zod/mini";
import { allTables, fullName } from "../shared/catalog.js";
import { messageOf } from "../shared/format.js";
import { quoteName, quoteText } from "../shared/names.js";
import { ANSWER, type Answer, Examiner, type Finding, settingsOf } from "./checks.js";
import type { Lab, Step } from "./format.js";
import { GENERATORS, seeded, type Variant } from "./generators.js";
import { CHANGE, type Change, recorded, replay } from "./journal.js";
import { differenceOf } from "./rows.js";

export type Opener = (options: OpenOptions) => Promise<Database>;

/** A change, or the place among the changes where a step was passed. */
export const ENTRY = z.union([CHANGE, z.object({ step: z.string(), answer: ANSWER })]);
export type Entry = z.output<typeof ENTRY>;

export interface Verdict {
  readonly isPassed: boolean;
  readonly findings: readonly Finding[];
}

const SECOND: Variant = { seed: 1, size: 0.1 };
const USUAL_MEMORY_BYTES = 400 * 1024 ** 2;
const MOST_MEMORY_BYTES = 2048 * 1024 ** 2;
/** Only so that a query that would never end gets an answer. */
const PATIENCE_MS = 30_000;

async function prepare(open: Opener, lab: Lab, variant: Variant, signal?: AbortSignal): Promise<Database> {
  const memoryLimitBytes = Math.min(USUAL_MEMORY_BYTES * Math.max(variant.size, 1), MOST_MEMORY_BYTES);
  const db = await open({ memoryLimitBytes });
  try {
    await db.clock.set(lab.clock, { stopped: true });
    for (const [name, bytes] of Object.entries(lab.data)) await db.files.put(`gs://${lab.id}/${name}`, bytes);
    for (const [name, share] of Object.entries(lab.generate)) {
      const sql = GENERATORS[name as keyof typeof GENERATORS];
      await db.query(seeded(sql, { ...variant, size: variant.size * share }), { signal });
    }
    if (lab.setup.trim()) await db.query(seeded(lab.setup, variant), { signal });
    for (const { uri, format, sql } of lab.exports) {
      const options = format === "csv" ? { format, escapeFormulas: false } : { format };
      await db.files.put(uri, await db.export(sql, { ...options, signal }));
    }
    for (const dataset of lab.discard) await db.query(`DROP SCHEMA ${quoteName(dataset)} CASCADE`);
    for (const schedule of lab.schedules) await db.schedules.create(schedule);
    return db;
  } catch (error) {
    await db.close();
    throw new Error(`The lab's data could not be made: ${messageOf(error)}`);
  }
}

/** The size of each table that the learner is not meant to change. */
async function givenTables(db: Database, lab: Lab): Promise<Map<string, string>> {
  const tables = allTables(await db.catalog()).filter(({ dataset }) => !lab.changes.includes(dataset));
  return new Map(tables.map((table) => [fullName(table), `${table.rowCount} ${table.logicalBytes} ${table.query}`]));
}

/** A call that failed for the learner may fail again, and the checks then say what is missing. */
async function follow(db: Database, change: Change, signal?: AbortSignal): Promise<void> {
  await replay(db, change, signal).catch(() => signal?.throwIfAborted());
}

export class LabSession {
  /** What is done through this is added to `journal`. */
  readonly db: Database;
  journal: readonly Entry[] = [];
  onChange?: () => void;
  readonly #unrecorded: Database;
  #second?: Promise<Database>;
  readonly #unfollowed: Change[] = [];

  private constructor(
    private readonly open: Opener,
    readonly lab: Lab,
    db: Database,
    private readonly given: Map<string, string>,
  ) {
    this.#unrecorded = db;
    this.db = recorded(db, (change) => this.#note(change));
  }

  static async start(open: Opener, lab: Lab, size = 1, signal?: AbortSignal): Promise<LabSession> {
    const db = await prepare(open, lab, { seed: 0, size }, signal);
    return new LabSession(open, lab, db, await givenTables(db, lab));
  }

  /** Does again what an earlier journal recorded. */
  async resume(entry: Entry, signal?: AbortSignal): Promise<void> {
    if ("call" in entry) await follow(this.#unrecorded, entry, signal);
    this.#note(entry);
  }

  /** Moves the lab's clock on to a time, unless it is already past it. */
  async waitUntil(time: string, signal?: AbortSignal): Promise<void> {
    const gap = `SELECT TIMESTAMP_DIFF(TIMESTAMP ${quoteText(time)}, CURRENT_TIMESTAMP(), MILLISECOND)`;
    const milliseconds = Number((await this.db.query(gap)).values()[0]?.[0]);
    if (milliseconds > 0) await this.db.clock.advance(milliseconds, { signal });
  }

  /** Rejects only if `stopper` aborts. */
  async check(step: Step, answer: Answer, stopper?: AbortSignal, patienceMs = PATIENCE_MS): Promise<Verdict> {
    const patience = AbortSignal.timeout(patienceMs);
    const signal = stopper ? AbortSignal.any([stopper, patience]) : patience;
    let findings = await this.#examine(step, answer, signal).catch((error) => [
      { isMet: false, text: messageOf(error) },
    ]);
    stopper?.throwIfAborted();
    if (patience.aborted && findings.some(({ isMet }) => !isMet))
      findings = [{ isMet: false, text: `The query was still running after ${patienceMs / 1000} seconds.` }];
    const isPassed = findings.every(({ isMet }) => isMet);
    if (isPassed) {
      this.journal = this.journal.filter((entry) => !("step" in entry && entry.step === step.id));
      this.#note({ step: step.id, answer });
    }
    return { isPassed, findings };
  }

  /** Whether the step's solution gives the same rows on the second seed. */
  async isPastable(step: Step): Promise<boolean> {
    const rowsOn = (db: Database) => db.query(step.solution.sql ?? "", settingsOf(step));
    return !differenceOf(await rowsOn(this.#unrecorded), await rowsOn(await this.#caughtUpSecond()), step.rows);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#unrecorded.close(), this.#second?.then((db) => db.close())]);
  }

  #note(entry: Entry): void {
    this.journal = [...this.journal, entry];
    if ("call" in entry) this.#unfollowed.push(entry);
    this.onChange?.();
  }

  async #caughtUpSecond(signal?: AbortSignal): Promise<Database> {
    this.#second ??= prepare(this.open, this.lab, SECOND);
    const second = await this.#second;
    for (; this.#unfollowed[0]; this.#unfollowed.shift()) await follow(second, this.#unfollowed[0], signal);
    return second;
  }

  async #examine(step: Step, answer: Answer, signal: AbortSignal): Promise<Finding[]> {
    const now = await givenTables(this.#unrecorded, this.lab);
    const [changed] = [...this.given].find(([name, size]) => now.get(name) !== size) ?? [];
    if (changed) throw new Error(`The checks rely on ${changed}, which was changed or dropped. Reset the lab.`);
    const examiner = new Examiner(this.#unrecorded, step, signal);
    const findings = [...(await examiner.outcome(answer, true)), ...(await examiner.arrangements(answer))];
    if (findings.some(({ isMet }) => !isMet) || !(step.rows || step.state.length)) return findings;

    const second = await this.#caughtUpSecond(signal);
    const fault = (await new Examiner(second, step, signal).outcome(answer, false)).find(({ isMet }) => !isMet);
    const text = fault
      ? `That is right on this data, but not on a second set. Work values out with SQL, and do not paste them. ${fault.text}`
      : "It also holds on a second set of data.";
    return [...findings, { isMet: !fault, text }];
  }
}
