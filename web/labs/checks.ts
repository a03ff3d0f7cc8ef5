// Judges one step on one database: by outcome, and never by the SQL's text or its time.

import type { Database, QueryOptions, QueryResult, TabqueryError } from "tabquery";
import * as z from "zod/mini";
import { messageOf } from "../shared/format.js";
import { ensureReadOnly } from "../shared/read-only.js";
import type { Dashboard } from "../site/dashboards/model.js";
import { DOCUMENT_BUCKET, Documents } from "../site/workspace/documents.js";
import { judgesQuery, type Step } from "./format.js";
import { MEASURE_NAMES, measure, planText } from "./measures.js";
import { differenceOf } from "./rows.js";
import { MEASURES } from "./schema.js";

/** What the learner hands in, besides the state of the database. `choice` counts from 1. */
export const ANSWER = z.object({
  sql: z.string(),
  choice: z.optional(z.int()),
  defaultDataset: z.optional(z.string()),
  maximumBytesBilled: z.optional(z.number()),
});
export type Answer = z.output<typeof ANSWER>;

export interface Finding {
  readonly isMet: boolean;
  readonly text: string;
}

export const DASHBOARD_FOLDER = `${DOCUMENT_BUCKET}dashboards/`;

/** The settings that a step's queries run under. */
export const settingsOf = ({ off, slotMemoryBytes }: Step) => ({
  useCache: false,
  disabledRules: off,
  slotMemoryBytes,
});

const finding = (fault: string | undefined | false, success: string): Finding => ({
  isMet: !fault,
  text: fault || success,
});

const reads = ({ stats }: QueryResult, table: string): boolean =>
  stats.referencedTables.some((name) => name.endsWith(`.${table}`));

export class Examiner {
  constructor(
    private readonly db: Database,
    private readonly step: Step,
    private readonly signal: AbortSignal,
  ) {}

  /** The checks that must hold on any data. */
  async outcome(answer: Answer, isWithCosts: boolean): Promise<Finding[]> {
    const findings = judgesQuery(this.step) ? await this.#query(answer, isWithCosts) : [];
    for (const { what, sql, equals, says, ...rules } of this.step.state) {
      const compare = async () => differenceOf(await this.#read(sql), await this.#read(equals), rules);
      const fault = await compare().catch(messageOf);
      findings.push(finding(fault && (says ?? `${what}: ${fault}`), `${what}: as expected.`));
    }
    return findings;
  }

  /** The checks that do not depend on the data. */
  async arrangements({ choice }: Answer): Promise<Finding[]> {
    const { question, schedule, dashboard } = this.step;
    const findings: Finding[] = [];
    if (question) {
      const fault = choice ? "That is not the answer to the question. Look again." : "Answer the question too.";
      findings.push(finding(choice !== question.answer && fault, "You answered the question correctly."));
    }
    if (schedule) {
      const { destination } = schedule;
      const isThere = (await this.db.schedules.list()).some(
        (other) => !other.paused && `${other.destination} ${other.query}`.includes(destination),
      );
      const fault = `No active scheduled query writes to ${destination}.`;
      findings.push(finding(!isThere && fault, `A scheduled query writes to ${destination}.`));
    }
    if (dashboard) findings.push(await this.#dashboard(dashboard));
    return findings;
  }

  async #read(sql: string, more: QueryOptions = {}): Promise<QueryResult> {
    const options = { useCache: false, signal: this.signal, ...more };
    await ensureReadOnly(this.db, sql, options);
    return this.db.query(sql, options);
  }

  async #query({ sql, defaultDataset, maximumBytesBilled }: Answer, isWithCosts: boolean): Promise<Finding[]> {
    const { step } = this;
    if (!sql.trim()) return [finding("The step's query tab is empty. Write your query there.", "")];
    const options = { ...settingsOf(step), profile: true };
    const given = await this.#read(sql, { ...options, defaultDataset, maximumBytesBilled }).catch(
      (error: TabqueryError) => error,
    );
    if (step.refused) {
      const isRefused = given instanceof Error && given.reason === step.refused.reason;
      return isWithCosts ? [finding(!isRefused && step.refused.says, "The query is refused, as it should be.")] : [];
    }
    if (given instanceof Error) return [finding(`Your query fails: ${given.message}`, "")];
    const right = await this.#read(step.solution.sql ?? "", options).catch((error: Error) => error);
    if (right instanceof Error) return [finding(`This step needs the earlier ones done. ${right.message}`, "")];

    const findings = step.rows ? [finding(differenceOf(given, right, step.rows), "The rows are right.")] : [];
    if (!isWithCosts) return findings;
    for (const table of step.reads)
      findings.push(finding(!reads(given, table) && `Your query must read ${table}.`, `It reads ${table}.`));
    const [used, needed] = [measure(given), measure(right)];
    for (const name of MEASURES) {
      const allowance = step.budget[name];
      if (!allowance) continue;
      const [label, format] = MEASURE_NAMES[name];
      const most = Math.floor(needed[name] * allowance);
      const text = (verb: string) => `${label}: ${format(used[name])}, ${verb} the budget of ${format(most)}.`;
      findings.push(finding(used[name] > most && text("over"), text("within")));
    }
    if (step.plan.length) {
      const text = planText(given).toLowerCase();
      const shows = (part: string) => text.includes(part.toLowerCase());
      const broken = step.plan.find(({ has, lacks }) => (has && !shows(has)) || (lacks && shows(lacks)));
      findings.push(finding(broken?.says, "The plan has the right shape."));
    }
    return findings;
  }

  async #dashboard({ reads: source, column, above }: NonNullable<Step["dashboard"]>): Promise<Finding> {
    const dashboards = new Documents<Dashboard>(this.db, "dashboards");
    await dashboards.read();
    const right = await this.#read(`SELECT ${column} FROM ${source}`).catch(() => undefined);
    let fault = `No dashboard has a tile that shows ${column} for every row of ${source}.`;
    for (const { sql, rules } of dashboards.all.value.flatMap(({ tiles }) => tiles)) {
      const shown = await this.#read(sql).catch(() => undefined);
      if (!shown?.schema.some(({ name }) => name === column) || shown.rowCount !== right?.rowCount) continue;
      if (rules.some((rule) => rule.column === column && rule.test === ">" && Number(rule.value) === above))
        return finding(undefined, `A tile marks the rows where ${column} > ${above}.`);
      fault = `The tile has no rule that marks the rows where ${column} > ${above}.`;
    }
    return finding(fault, "");
  }
}
