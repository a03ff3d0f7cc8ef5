// Builds the Rust engine into build/engine/: the wasm module and wasm-bindgen's JavaScript for it.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { outputOf, run } from "./shell.mjs";
import { readToml, WASM_TARGET, wasmEnvironment } from "./toolchain.mjs";

const FOLDER = "build/engine";
export const BINDINGS = `${FOLDER}/engine.js`;
export const WASM = `${FOLDER}/engine_bg.wasm`;
export const UNPACKER = `${FOLDER}/unpack.wasm`;

/** `profile` is a Cargo profile: release, profiling or quick. */
export async function buildEngine(profile) {
  const env = await wasmEnvironment();
  const build = (...flags) => run("cargo", ["build", "--target", WASM_TARGET, "--profile", profile, ...flags], { env });
  build("--package", "tabquery-wasm");
  // The first answer waits for this copy of the decoders, so it alone is built for speed.
  const forSpeed = ["zstd-sys", "base64", "tabquery-unpack"].map(
    (name) => `--config=profile.${profile}.package.${name}.opt-level=2`,
  );
  build("--package", "tabquery-unpack", ...forSpeed);
  const metadata = JSON.parse(outputOf("cargo", ["metadata", "--no-deps", "--format-version", "1"], { env }));
  const built = (name) => readFileSync(join(metadata.target_directory, WASM_TARGET, profile, `tabquery_${name}.wasm`));
  const [linked, unpacker] = [built("wasm"), built("unpack")];

  // Neither wasm-bindgen nor wasm-opt knows when its input is unchanged.
  const { flags } = (await readToml("wasm-pack.toml"))["wasm-opt"];
  const stamp = createHash("sha256").update(linked).update(unpacker).update(flags.join()).digest("hex");
  const stampFile = `${FOLDER}/stamp`;
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;

  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(`${FOLDER}/linked.wasm`, linked);
  const output = ["--target", "web", "--out-dir", FOLDER, "--out-name", "engine", "--omit-default-module-path"];
  run("wasm-bindgen", [`${FOLDER}/linked.wasm`, "--no-typescript", ...output], { env });
  writeFileSync(UNPACKER, unpacker);
  for (const wasm of profile === "release" ? [WASM, UNPACKER] : [])
    run("wasm-opt", [wasm, "--output", wasm, ...flags], { env });
  writeFileSync(stampFile, stamp);
}
