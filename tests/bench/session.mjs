// A Chromium with the benchmark's page in it.

import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { build } from "esbuild";
import { launch, serve } from "../support/browser.mjs";

export async function startBrowser(cleanup) {
  const entry = { entryPoints: ["tests/bench/page/main.mjs"], bundle: true, format: "esm", write: false };
  const pages = {
    "/index.html": '<input type="file" multiple><script type="module" src="bench.js"></script>',
    "/bench.js": (await build(entry)).outputFiles[0].text,
  };
  // An isolated page has a clock that ticks in microseconds.
  const headers = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
  const [origin, browser] = [await serve(cleanup, ".", { pages, headers }), await launch(cleanup)];
  return {
    version: browser.version(),
    /** Runs `use` on a new page with an empty cache. */
    async withPage(use) {
      const page = await browser.newPage();
      await page.goto(origin);
      const call = (method, argument) =>
        page.evaluate(([name, value]) => window.bench[name](value), [method, argument]);
      return use(call, page).finally(() => page.close());
    },
  };
}

/** A table's columns, as pairs of name and type. */
export async function columnsOf({ path, typeOf }) {
  const input = createReadStream(path);
  const { value: header } = await createInterface({ input })[Symbol.asyncIterator]().next();
  input.destroy();
  return header.split(",").map((name) => [name, typeOf(name)]);
}
