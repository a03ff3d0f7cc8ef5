// Bundles the package into dist/. The worker's source and the compressed wasm travel inside JavaScript modules,
// because that alone works under every bundler, from another origin and from file://.

import { copyFileSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import * as zstd from "@bokuweb/zstd-wasm";
import { build } from "esbuild";
import { BINDINGS, UNPACKER, WASM } from "./engine.mjs";
import { run } from "./shell.mjs";

/** What a page fetches up to its first answer. */
export const DOWNLOAD = ["dist/index.js", "dist/engine.js"];

export async function buildClient(profile) {
  const isRelease = profile === "release";
  const common = { bundle: true, target: "es2022", minify: isRelease, logLevel: "warning" };

  // Zstandard makes the download a quarter smaller than gzip does, and unpacks as fast.
  await zstd.init();
  for (const [wasm, outfile] of [
    [WASM, "dist/engine.js"],
    [fileURLToPath(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm")), "dist/sandbox.js"],
  ]) {
    const packed = Buffer.from(zstd.compress(readFileSync(wasm), isRelease ? 19 : 1)).toString("base64");
    await build({ stdin: { contents: `export default "${packed}";` }, outfile });
  }
  copyFileSync(WASM, "dist/tabquery.wasm");

  for (const [entry, platform] of [
    ["index", "browser"],
    ["node", "node"],
  ]) {
    const worker = await build({
      ...common,
      platform,
      entryPoints: [`web/client/${platform}/worker.ts`],
      alias: { "#bindings": resolve(BINDINGS) },
      format: "iife",
      // QuickJS's loader for browsers does no I/O once it is handed its module, so it serves Node too.
      conditions: ["browser"],
      define: { "import.meta.url": '""', UNPACKER: JSON.stringify(readFileSync(UNPACKER, "base64")) },
      write: false,
    });
    await build({
      ...common,
      platform,
      entryPoints: { [entry]: `web/client/${entry}.ts` },
      define: { WORKER_SOURCE: JSON.stringify(worker.outputFiles[0].text) },
      alias: { "#packed-engine": "./engine.js", "#packed-sandbox": "./sandbox.js" },
      external: ["./engine.js", "./sandbox.js"],
      format: "esm",
      outdir: "dist",
    });
  }
  if (profile !== "quick") run("npx", ["tsc", "--project", "web/client/tsconfig.types.json"]);
}
