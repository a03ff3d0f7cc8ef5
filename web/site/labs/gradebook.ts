// A class's submissions, replayed one lab at a time.

import { signal } from "@preact/signals";
import { csvFormatRows } from "d3-dsv";
import { open } from "tabquery";
import type { Lab } from "../../labs/format.js";
import { type Grade, grade, readSubmission } from "../../labs/submission.js";
import { escapeFormula, messageOf } from "../../shared/format.js";

export interface Mark extends Partial<Grade> {
  readonly file: string;
  readonly learner?: string;
  readonly lab?: string;
  readonly steps?: number;
  readonly remarks: readonly string[];
}

export const COLUMNS: [heading: string, cell: (mark: Mark) => string | number | undefined][] = [
  ["Learner", ({ learner }) => learner],
  ["Lab", ({ lab }) => lab],
  ["Passed", ({ passed }) => passed],
  ["Steps", ({ steps }) => steps],
  ["Predictions right", ({ predicted }) => predicted],
  ["Hints opened", ({ hints }) => hints],
  ["Solutions opened", ({ solutions }) => solutions],
  ["File", ({ file }) => file],
  ["Remarks", ({ remarks }) => remarks.join(" ")],
];

export class Gradebook {
  readonly marks = signal<readonly Mark[]>([]);
  /** The replay under way, which can be skipped. */
  readonly current = signal<{ text: string; stopper: AbortController } | undefined>(undefined);
  #queue = Promise.resolve();

  add(files: File[], labs: readonly Lab[]): void {
    for (const file of files) this.#queue = this.#queue.then(() => this.#mark(file, labs));
  }

  /** A learner chooses their own name, so no cell may start as a formula does. */
  toCsv(): Blob {
    const rows = this.marks.value.map((mark) => COLUMNS.map(([, cell]) => escapeFormula(String(cell(mark) ?? ""))));
    return new Blob(["\ufeff", csvFormatRows([COLUMNS.map(([heading]) => heading), ...rows]), "\n"]);
  }

  async #mark(file: File, labs: readonly Lab[]): Promise<void> {
    const enter = (mark: Omit<Mark, "file">) => {
      this.marks.value = [...this.marks.value, { file: file.name, ...mark }];
    };
    try {
      const { learner, labs: work } = await readSubmission(file);
      const missing = Object.keys(work).filter((id) => !labs.some((lab) => lab.id === id));
      if (!Object.keys(work).length) enter({ learner, remarks: ["No lab was started."] });
      if (missing.length) enter({ learner, remarks: [`Open these labs here to grade them: ${missing.join(", ")}`] });
      for (const lab of labs.filter(({ id }) => Object.hasOwn(work, id))) {
        const stopper = new AbortController();
        this.current.value = { text: `${learner}, ${lab.title}`, stopper };
        const progress = work[lab.id] as (typeof work)[string];
        const result = await grade(open, lab, progress, stopper.signal).catch(() => ({ remarks: ["Skipped."] }));
        enter({ learner, lab: lab.title, steps: lab.steps.length, ...result });
      }
    } catch (error) {
      enter({ remarks: [messageOf(error)] });
    }
    this.current.value = undefined;
  }
}
