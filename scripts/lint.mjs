// npm run lint: checks formatting, lints and types. Needs no build.

import { run } from "./shell.mjs";
import { ensurePackages, nativeEnvironment } from "./toolchain.mjs";

ensurePackages();
run("npx", ["biome", "ci", "--error-on-warnings"]);
run("npx", ["tsc"]);

const env = await nativeEnvironment();
run("cargo", ["fmt", "--all", "--check"], { env });
run("cargo", ["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"], { env });
