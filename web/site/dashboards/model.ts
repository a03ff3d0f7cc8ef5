// What a dashboard is made of, and its conditional formatting.

import type { Value } from "tabquery";
import type { ChartSpec } from "../results/chart-spec.js";

export interface Dashboard {
  readonly id: string;
  readonly name: string;
  readonly tiles: readonly Tile[];
  /** What it was made to watch, if it is a monitoring dashboard. */
  readonly monitors?: { readonly dataset: string; readonly slaHours: number };
}

/** A number tile shows column `y` of the first row. */
export interface Tile extends Omit<ChartSpec, "kind"> {
  readonly id: string;
  readonly title: string;
  readonly kind: "table" | "bar" | "line" | "number";
  readonly sql: string;
  /** In quarters of the page. */
  readonly width: number;
  readonly rules: readonly Rule[];
}

export const TESTS = {
  ">": (order: number) => order > 0,
  "≥": (order: number) => order >= 0,
  "<": (order: number) => order < 0,
  "≤": (order: number) => order <= 0,
  "=": (order: number) => order === 0,
  "≠": (order: number) => order !== 0,
};

/** Marks the rows, bars or number for which `column test value` holds. */
export interface Rule {
  readonly column: string;
  readonly test: keyof typeof TESTS;
  readonly value: string;
  readonly tone: "bad" | "warn" | "good";
}

export const describeRule = ({ column, test, value }: Rule): string => `${column} ${test} ${value}`;

/** Compares as numbers if both sides are numbers, and otherwise as text. NULL matches no rule. */
function holds({ test, value }: Rule, cell: Value | undefined): boolean {
  if (cell === null || cell === undefined) return false;
  const text = String(cell);
  const difference = text.trim() && value.trim() ? Number(text) - Number(value) : Number.NaN;
  return TESTS[test](Number.isNaN(difference) ? Number(text > value) - Number(text < value) : difference);
}

/** The first rule that holds. */
export const ruleFor = (rules: readonly Rule[], read: (column: string) => Value | undefined): Rule | undefined =>
  rules.find((rule) => holds(rule, read(rule.column)));
