// Builds the Rust engine into build/engine/: the wasm module and wasm-bindgen's JavaScript for it.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { outputOf, run } from "./shell.mjs";
import { readToml, WASM_TARGET, wasmEnvironment } from "./toolchain.mjs";

const FOLDER = "build/engine";
export const BINDINGS = `${FOLDER}/engine.js`;
export const WASM = `${FOLDER}/engine_bg.wasm`;

/** `profile` is a Cargo profile: release, profiling or quick. */
export async function buildEngine(profile) {
  const env = await wasmEnvironment();
  run("cargo", ["build", "--package", "tabquery-wasm", "--target", WASM_TARGET, "--profile", profile], { env });
  const metadata = JSON.parse(outputOf("cargo", ["metadata", "--no-deps", "--format-version", "1"], { env }));
  const linked = readFileSync(join(metadata.target_directory, WASM_TARGET, profile, "tabquery_wasm.wasm"));

  // Neither wasm-bindgen nor wasm-opt knows when its input is unchanged.
  const { flags } = (await readToml("wasm-pack.toml"))["wasm-opt"];
  const stamp = createHash("sha256").update(linked).update(flags.join()).digest("hex");
  const stampFile = `${FOLDER}/stamp`;
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;

  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(`${FOLDER}/linked.wasm`, linked);
  const output = ["--target", "web", "--out-dir", FOLDER, "--out-name", "engine", "--omit-default-module-path"];
  run("wasm-bindgen", [`${FOLDER}/linked.wasm`, "--no-typescript", ...output], { env });
  if (profile === "release") run("wasm-opt", [WASM, "--output", WASM, ...flags], { env });
  writeFileSync(stampFile, stamp);
}
