// The suites, by the name that chooses them.

import { measureAdvice } from "./advice.mjs";
import { broad } from "./broad.mjs";
import { embedding } from "./embedding.mjs";
import { growth } from "./growth.mjs";
import { loadAll, queries, withEngines } from "./harness.mjs";
import { labs } from "./labs.mjs";
import { large } from "./large.mjs";
import { formats, loading } from "./loading.mjs";
import { tpch } from "./tpch.mjs";
import { varied } from "./varied.mjs";
import { warehouse } from "./warehouse.mjs";

async function advice(settings) {
  const { tables, queries } = await tpch(0.1);
  await withEngines({ ...settings, engines: ["tabquery"] }, tables, async (call) => {
    await loadAll(call, tables);
    await measureAdvice(settings, call, queries);
  });
}

export const SUITES = {
  "tpch-0.1": async (settings) => queries(settings, "TPC-H, scale factor 0.1", await tpch(0.1)),
  "tpch-1": async (settings) => queries(settings, "TPC-H, scale factor 1", await tpch(1)),
  broad: (settings) => queries(settings, "Broad suite, a million rows", broad()),
  varied: (settings) => queries(settings, "Varied suite, a million rows", varied()),
  advice,
  loading,
  formats,
  large,
  growth,
  package: embedding,
  warehouse,
  labs,
};
