// Reads a lab from its files: lab.md, setup.sql and data.

import { lexer, type Token } from "marked";
import { parse } from "yaml";
import type * as z from "zod/mini";
import { messageOf } from "../shared/format.js";
import { conform, FRONT_MATTER, MOVE, STEP } from "./schema.js";

/** By name. */
export type LabFiles = Readonly<Record<string, Uint8Array<ArrayBuffer>>>;

/** One way through a step: a `start`, `solution` or `wrong` block. */
export interface Attempt extends z.output<typeof MOVE> {
  sql?: string;
  shell?: string;
}

export interface Step extends z.output<typeof STEP> {
  readonly id: string;
  readonly title: string;
  readonly task: readonly Token[];
  /** Shown once the step is passed. */
  readonly lesson: readonly Token[];
  readonly start: Attempt;
  readonly solution: Attempt;
  readonly wrong?: Attempt;
}

export type Question = Step["predict"];

export interface Lab extends z.output<typeof FRONT_MATTER> {
  readonly introduction: readonly Token[];
  readonly steps: readonly Step[];
  readonly setup: string;
  /** All but lab.md and setup.sql. */
  readonly data: LabFiles;
}

const MOST_CHARACTERS = 200_000;

function textOf(files: LabFiles, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(files[name]).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error(`${name} is not UTF-8 text. Save it again with that encoding.`);
  }
}

function readYaml<T extends z.ZodMiniType>(schema: T, text: string, place: string): z.output<T> {
  let value: unknown;
  try {
    value = parse(text);
  } catch (error) {
    throw new Error(`${place}: ${messageOf(error)}`);
  }
  return conform(schema, value, place);
}

/** Whether the step judges the query in the editor, and not only what the learner has built. */
export const judgesQuery = (step: Step): boolean =>
  !!(step.rows || step.refused || step.plan.length || step.reads.length || Object.keys(step.budget).length);

function readStep(title: string, tokens: Token[]): Step {
  const place = `lab.md, step "${title}"`;
  const attempts: Record<string, Attempt> = {};
  const prose: [Token[], Token[]] = [[], []];
  let isLesson = false;
  let rules: z.output<typeof STEP> | undefined;
  for (const token of tokens) {
    const [language, role] = token.type === "code" ? (token.lang ?? "").split(/\s+/) : [];
    if (token.type === "heading" && /^lesson$/i.test(token.text)) isLesson = true;
    else if (token.type !== "code" || !role) prose[isLesson ? 1 : 0].push(token);
    else if (language === "yaml" && role === "step") rules = readYaml(STEP, token.text, place);
    else if (/^(sql|sh|yaml) (start|solution|wrong)$/.test(`${language} ${role}`)) {
      const part =
        language === "yaml" ? readYaml(MOVE, token.text, place) : { [language === "sh" ? "shell" : "sql"]: token.text };
      attempts[role] = { ...attempts[role], ...part };
    } else throw new Error(`${place}: a block is marked "${token.lang}". Use start, solution, wrong or step.`);
  }
  const { start = {}, solution, wrong } = attempts;
  if (!rules) throw new Error(`${place} has no "yaml step" block`);
  if (!solution) throw new Error(`${place} has no solution block`);
  const id = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  const step = { ...rules, id, title, task: prose[0], lesson: prose[1], start, solution, wrong };
  if (judgesQuery(step) && !solution.sql) throw new Error(`${place} checks a query, so its solution must be SQL`);
  if (!(judgesQuery(step) || step.state.length || step.schedule || step.dashboard || step.question))
    throw new Error(`${place} checks nothing. Add "rows: {}" to compare the learner's rows with the solution's.`);
  return step;
}

export function readLab(files: LabFiles): Lab {
  const { "lab.md": main, "setup.sql": _, ...data } = files;
  if (!main) throw new Error("A lab needs a file named lab.md");
  const whole = textOf(files, "lab.md");
  if (whole.length > MOST_CHARACTERS) throw new Error("lab.md is longer than 200,000 characters");
  const [, head, body = ""] = /^\s*---[ \t]*\n(.*?)\n---[ \t]*\n(.*)$/s.exec(whole) ?? [];
  if (!head) throw new Error("lab.md must begin with its id, title and summary, between two lines of ---");
  const about = readYaml(FRONT_MATTER, head, "lab.md");
  const sections: { title: string; tokens: Token[] }[] = [{ title: "", tokens: [] }];
  for (const token of lexer(body)) {
    if (token.type === "heading" && token.depth === 2) sections.push({ title: token.text, tokens: [] });
    else sections.at(-1)?.tokens.push(token);
  }
  const steps = sections.slice(1).map(({ title, tokens }) => readStep(title, tokens));
  if (!steps.length) throw new Error("lab.md has no steps. Each begins with a ## heading.");
  const twin = steps.find(({ id }, at) => steps.findIndex((other) => other.id === id) < at);
  if (twin) throw new Error(`lab.md has two steps named "${twin.title}"`);
  return { ...about, introduction: sections[0]?.tokens ?? [], steps, setup: textOf(files, "setup.sql"), data };
}
