// npm run build [-- --quick | --profiling | --js-only]: writes the package and the site to dist/.
// --js-only is as --quick, but keeps the engine that is in build/engine/ and so needs no Rust.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { buildEngine, WASM } from "./engine.mjs";
import { stop } from "./shell.mjs";
import { ensurePackages, readToml } from "./toolchain.mjs";

const flag = { type: "boolean" };
const { values: flags } = parseArgs({ options: { quick: flag, profiling: flag, "js-only": flag } });
const profile = flags["js-only"] ? "quick" : (Object.keys(flags)[0] ?? "release");

if (!flags["js-only"]) await buildEngine(profile);
else if (!existsSync(WASM)) stop("There is no engine to keep. Build once without --js-only.");
else ensurePackages();

// Imported late, because it needs npm packages that the first step may have just installed.
const { buildClient, DOWNLOAD } = await import("./client.mjs");
const { buildSite } = await import("./site.mjs");
rmSync("dist", { recursive: true, force: true });
await buildClient(profile);
await buildSite(profile);

if (profile === "release") {
  const budget = (await readToml("wasm-pack.toml")).budget["download-bytes"];
  const size = DOWNLOAD.reduce((sum, file) => sum + gzipSync(readFileSync(file), { level: 9 }).length, 0);
  const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;
  console.log(`Download up to the first answer: ${megabytes(size)} gzipped, of a budget of ${megabytes(budget)}`);
  if (size > budget) stop("The download is over the budget in wasm-pack.toml.");
}
