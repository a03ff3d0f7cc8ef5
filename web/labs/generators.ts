// The SQL that makes data, with a seed and a size filled in.

import chance from "../../labs/chance.sql";
import comments from "../../labs/comments.sql";
import liquorSales from "../../labs/liquor-sales.sql";

/** Which of a lab's possible data sets to make. */
export interface Variant {
  readonly seed: number;
  /** 1 is the usual size. */
  readonly size: number;
}

/** Data sets that any lab can ask for by name. */
export const GENERATORS = { "liquor-sales": liquorSales, comments };

export const seeded = (sql: string, { seed, size }: Variant): string =>
  `${chance}\n${sql}`.replaceAll("{{seed}}", String(seed)).replaceAll("{{size}}", String(size));
