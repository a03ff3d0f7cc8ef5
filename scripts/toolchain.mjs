// Finds the tools that the build needs. A missing one is installed in the user's cache folder, or else named.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { attempt, outputOf, run, stop, withPath } from "./shell.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";

const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "tabquery");
const prefix = join(cache, "toolchain");
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** Installs the npm packages unless they are there in their locked versions. */
export function ensurePackages() {
  const locked = readJson("package-lock.json").packages;
  const isInstalled = (name) => {
    const manifest = `node_modules/${name}/package.json`;
    return existsSync(manifest) && readJson(manifest).version === locked[`node_modules/${name}`]?.version;
  };
  if (Object.keys(readJson("package.json").devDependencies).every(isInstalled)) return;
  // Without --ignore-scripts, the install would start this build again.
  run("npm", ["install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}

export async function readToml(path) {
  ensurePackages();
  const { parse } = await import("smol-toml");
  return parse(readFileSync(path, "utf8"));
}

function installFromConda(folder, packages) {
  if (!outputOf("micromamba", ["--version"])) return false;
  const verb = existsSync(join(folder, "conda-meta")) ? "install" : "create";
  return attempt("micromamba", [verb, "-y", "-q", "-p", folder, "-c", "conda-forge", ...packages]);
}

function ensureRust(env) {
  const hasTarget = () =>
    existsSync(outputOf("rustc", ["--print", "target-libdir", "--target", WASM_TARGET], { env }) ?? "");
  if (hasTarget()) return;
  if (attempt("rustup", ["target", "add", WASM_TARGET]) && hasTarget()) return;
  stop(`Rust with the wasm target is missing. Install https://rustup.rs, then run: rustup target add ${WASM_TARGET}`);
}

// Parquet's Zstandard codec is written in C. Apple's clang has no wasm back end.
function ensureClang(env) {
  const hasClang = () => outputOf("clang", ["--print-targets"], { env })?.includes("wasm32");
  if (hasClang() || (installFromConda(prefix, ["clang", "llvm-tools"]) && hasClang())) return;
  stop(
    "A clang that can build WebAssembly is missing. Install it with one of:\n" +
      "  sudo apt-get install clang llvm\n" +
      '  brew install llvm && export PATH="$(brew --prefix llvm)/bin:$PATH"\n' +
      "  winget install LLVM.LLVM",
  );
}

async function ensureWasmBindgen(env) {
  const { version } = (await readToml("Cargo.lock")).package.find(({ name }) => name === "wasm-bindgen");
  if (outputOf("wasm-bindgen", ["--version"], { env }) === `wasm-bindgen ${version}`) return;
  console.log("Building wasm-bindgen's command. This takes a few minutes, once.");
  const lightly = ["--config", "profile.release.opt-level=1"];
  run(
    "cargo",
    ["install", "wasm-bindgen-cli", "--locked", "--force", "--version", version, "--root", prefix, ...lightly],
    { env },
  );
}

function ensureWasmOpt(env, tools) {
  const major = outputOf("wasm-opt", ["--version"], { env })?.match(/\d+/)?.[0];
  if (Number(major) >= Number.parseInt(tools.binaryen, 10)) return;
  run("npm", [
    "install",
    "--prefix",
    cache,
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    `binaryen@${tools.binaryen}`,
  ]);
}

/** The environment in which cargo, wasm-bindgen and wasm-opt build WebAssembly. */
export async function wasmEnvironment() {
  const { tools } = await readToml("wasm-pack.toml");
  const env = withPath([join(cache, "node_modules", ".bin"), join(prefix, "bin")]);
  ensureRust(env);
  ensureClang(env);
  ensureWasmOpt(env, tools);
  await ensureWasmBindgen(env);
  return env;
}

/** The path in the environment's `variable`, or else of the first of `commands` or `places` that exists. */
function findBrowser(variable, commands, places, advice) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = [
    process.env[variable],
    ...commands.flatMap((name) => folders.map((folder) => join(folder, name))),
    ...places,
  ];
  return (
    candidates.find((path) => path && existsSync(path)) ??
    stop(`The browser tests need ${advice}, or set ${variable} to its path.`)
  );
}

export const findChromium = () =>
  findBrowser(
    "CHROMIUM",
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"],
    [
      "/Applications/Chromium.app/Contents/MacOS/Chromium",
      "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
      "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
    ],
    "Chromium or Chrome. Install one (sudo apt-get install chromium)",
  );

export const findFirefox = () =>
  findBrowser(
    "FIREFOX",
    ["firefox-esr", "firefox"],
    ["/Applications/Firefox.app/Contents/MacOS/firefox", "C:\\Program Files\\Mozilla Firefox\\firefox.exe"],
    "Firefox. Install it (sudo apt-get install firefox-esr)",
  );
