// npm run lint: checks formatting, lints and types. Needs no build.

import { run } from "./shell.mjs";
import { ensurePackages } from "./toolchain.mjs";

ensurePackages();
run("npx", ["biome", "ci", "--error-on-warnings"]);
run("npx", ["tsc"]);

run("cargo", ["fmt", "--all", "--check"]);
run("cargo", ["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]);
