// The sample tables, and one question asked of them in two ways.

import type { Catalog } from "tabquery";
import { GENERATORS, seeded } from "../../labs/generators.js";
import { findTable } from "../../shared/catalog.js";
import type { Contender } from "../compare/comparison.js";

export const SAMPLE_SQL = seeded(GENERATORS["liquor-sales"], { seed: 0, size: 1 });

const TABLES = ["sales", "store", "county", "convenience_store", "iowa_sales_denorm"];

export const hasSample = (catalog: Catalog): boolean =>
  TABLES.every((name) => findTable(catalog, `liquor_sales.${name}`));

const question = (
  totals: (test: string) => string,
): string => `-- Convenience stores' sales as a percentage of other stores', by county
SELECT county, ROUND(100 * small.total / other.total, 1) AS cstore_percentage
FROM (${totals("IS NULL")}
) AS other
JOIN (${totals("IS NOT NULL")}
) AS small USING (county)
ORDER BY county
`;

export const RELATIONAL: Contender = {
  title: "Relational: four tables, joined",
  settings: {},
  sql: question(
    (test) => `
  SELECT c.county, SUM(s.total) AS total
  FROM liquor_sales.sales AS s
  JOIN liquor_sales.store AS st ON st.store = s.store
  JOIN liquor_sales.county AS c ON c.county_number = st.county_number
  LEFT JOIN liquor_sales.convenience_store AS cs ON cs.store = s.store
  WHERE cs.store ${test}
  GROUP BY c.county`,
  ),
};

export const DENORMALIZED: Contender = {
  title: "Denormalized: one flat table",
  settings: {},
  sql: question(
    (test) => `
  SELECT county, SUM(total) AS total
  FROM liquor_sales.iowa_sales_denorm
  WHERE cstore ${test}
  GROUP BY county`,
  ),
};
