// npm run build [-- --quick | --profiling]: writes the package to dist/.

import { readFileSync, rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { buildEngine } from "./engine.mjs";
import { stop } from "./shell.mjs";
import { readToml } from "./toolchain.mjs";

const { values: flags } = parseArgs({ options: { quick: { type: "boolean" }, profiling: { type: "boolean" } } });
const profile = Object.keys(flags)[0] ?? "release";

await buildEngine(profile);

// Imported late, because it needs npm packages that the first step may have just installed.
const { buildClient, DOWNLOAD } = await import("./client.mjs");
rmSync("dist", { recursive: true, force: true });
await buildClient(profile);

if (profile === "release") {
  const budget = (await readToml("wasm-pack.toml")).budget["download-bytes"];
  const size = DOWNLOAD.reduce((sum, file) => sum + gzipSync(readFileSync(file), { level: 9 }).length, 0);
  const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;
  console.log(`Download up to the first answer: ${megabytes(size)} gzipped, of a budget of ${megabytes(budget)}`);
  if (size > budget) stop("The download is over the budget in wasm-pack.toml.");
}
