// A learner's work on their labs: what is stored, what is handed in, and how it is graded.

import * as z from "zod/mini";
import { messageOf } from "../shared/format.js";
import type { Lab } from "./format.js";
import { conform } from "./schema.js";
import { ENTRY, LabSession, type Opener } from "./session.js";

export const SIZES = [1, 2, 4] as const;

const STEP_NOTES = z.object({
  /** These two count options from 1. */
  prediction: z.optional(z.int()),
  choice: z.optional(z.int()),
  hints: z.optional(z.int().check(z.gte(0))),
  sawSolution: z.optional(z.boolean()),
});
export type StepNotes = z.output<typeof STEP_NOTES>;

const PROGRESS = z.object({
  size: z.literal(SIZES),
  /** The step that is open. */
  step: z.string(),
  notes: z.record(z.string(), STEP_NOTES),
  tabs: z.array(z.object({ id: z.string(), title: z.string(), sql: z.string() })),
  journal: z.array(ENTRY),
});
export type Progress = z.output<typeof PROGRESS>;

export const NO_PROGRESS: Progress = { size: 1, step: "", notes: {}, tabs: [], journal: [] };

const SUBMISSION = z.object({
  kind: z.literal("tabquery-submission"),
  learner: z.string().check(z.maxLength(80)),
  /** By the lab's id. */
  labs: z.record(z.string(), PROGRESS),
});
export type Submission = z.output<typeof SUBMISSION>;

const MOST_BYTES = 50 * 1024 ** 2;
/** For one learner's work on one lab. */
const GRADING_MS = 120_000;
const STEP_MS = 15_000;

export const passedSteps = ({ journal }: Progress): Set<string> =>
  new Set(journal.flatMap((entry) => ("step" in entry ? entry.step : [])));

export async function readSubmission(file: File): Promise<Submission> {
  const place = `${file.name} is not a Tabquery submission`;
  if (file.size > MOST_BYTES) throw new Error(`${place}: it is over 50 MB`);
  const value = await new Response(file).json().catch(() => {
    throw new Error(place);
  });
  return conform(SUBMISSION, value, place);
}

export interface Grade {
  readonly passed: number;
  readonly predicted: number;
  readonly hints: number;
  readonly solutions: number;
  /** Steps that the file says were passed and were not, and anything that cut the replay short. */
  readonly remarks: readonly string[];
}

/** Takes nothing on trust but the notes: the work is done again in a new database, and checked there. */
export async function grade(open: Opener, lab: Lab, progress: Progress, stopper: AbortSignal): Promise<Grade> {
  const limit = AbortSignal.timeout(GRADING_MS);
  const signal = AbortSignal.any([stopper, limit]);
  const passed = new Set<string>();
  const remarks: string[] = [];
  let session: LabSession | undefined;
  // Closing ends even a call that takes no signal.
  signal.addEventListener("abort", () => session?.close());
  try {
    // What comes after the last passed step cannot change the grade.
    for (const entry of progress.journal.slice(0, progress.journal.findLastIndex((entry) => "step" in entry) + 1)) {
      session ??= await LabSession.start(open, lab, 1, signal);
      signal.throwIfAborted();
      if ("call" in entry) {
        await session
          .resume(entry, AbortSignal.any([signal, AbortSignal.timeout(STEP_MS)]))
          .catch(() => remarks.push(`A statement was stopped after ${STEP_MS / 1000} seconds.`));
        continue;
      }
      const step = lab.steps.find(({ id }) => id === entry.step);
      if (!step) continue;
      const { isPassed, findings } = await session.check(step, entry.answer, signal, STEP_MS);
      if (isPassed) passed.add(step.id);
      else remarks.push(`${step.title}: ${findings.find(({ isMet }) => !isMet)?.text}`);
    }
  } catch (error) {
    stopper.throwIfAborted();
    remarks.push(limit.aborted ? "The replay was stopped after two minutes." : messageOf(error));
  } finally {
    await session?.close();
  }
  const total = (of: (notes: StepNotes, step: Lab["steps"][number]) => number | boolean | undefined) =>
    lab.steps.reduce((sum, step) => sum + Number(of(progress.notes[step.id] ?? {}, step) ?? 0), 0);
  return {
    passed: passed.size,
    predicted: total(({ prediction }, { predict }) => prediction === predict.answer),
    hints: total(({ hints }) => hints),
    solutions: total(({ sawSolution }) => sawSolution),
    remarks,
  };
}
