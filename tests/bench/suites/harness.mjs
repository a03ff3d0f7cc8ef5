// What suites have in common.

import { columnsOf } from "../session.mjs";

/** Runs `use` on a page whose engines are open and can read the tables' files. */
export function withEngines({ browser, engines }, tables, use) {
  return browser.withPage(async (call, page) => {
    await page.setInputFiles(
      "input",
      tables.map(({ path }) => path),
    );
    await call("open", engines);
    await use(call, page);
  });
}

export async function loadAll(call, tables) {
  for (const table of tables) await call("load", { name: table.name, columns: await columnsOf(table), runs: 1 });
}

export const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];

export function queries(settings, title, { tables, setup = [], queries }) {
  const { report, runs, isChosen } = settings;
  return withEngines(settings, tables, async (call) => {
    await loadAll(call, tables);
    for (const statement of setup) await call("run", statement);
    report.start(title);
    for (const query of queries.filter(({ name }) => isChosen(name))) {
      const failure = (error) => ({ checks: [["a working query", error.message.split("\n")[0]]] });
      report.add(query.name, await call("query", { query, runs }).catch(failure));
    }
    report.summarize();
  });
}
