// npm test [-- --quick]: builds, then runs the Rust tests, the bindings' tests and every tests/**/*.test.mjs.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { run } from "./shell.mjs";
import { findChromium, findFirefox, WASM_TARGET, wasmEnvironment } from "./toolchain.mjs";

findChromium();
findFirefox();
await import("./build.mjs");

run("cargo", ["test", "--workspace", "--exclude", "tabquery-wasm"]);
run("cargo", ["test", "--package", "tabquery-wasm", "--target", WASM_TARGET, "--profile", "quick"], {
  env: await wasmEnvironment(),
});

const files = readdirSync("tests", { recursive: true }).filter((name) => name.endsWith(".test.mjs"));
run(process.execPath, ["--test", "--test-reporter=spec", ...files.map((name) => join("tests", name))]);
