// Runs other programs from the project's root.

import { spawnSync } from "node:child_process";
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
process.chdir(root);

// On Windows, npm's commands are batch files, which only a shell can start.
const needsShell = (command) => process.platform === "win32" && /^np[mx]$/.test(command);

/** Ends the script with advice rather than a stack trace. */
export function stop(message) {
  console.error(`\n${message}`);
  process.exit(1);
}

/** Runs a command with its output shown, and says whether it succeeded. */
export function attempt(command, args, options = {}) {
  return spawnSync(command, args, { stdio: "inherit", shell: needsShell(command), ...options }).status === 0;
}

export function run(command, args, options) {
  if (!attempt(command, args, options)) stop(`Failed: ${command} ${args.join(" ")}`);
}

/** A command's output, or undefined if it is missing or fails. */
export function outputOf(command, args, options = {}) {
  const { status, stdout } = spawnSync(command, args, { encoding: "utf8", shell: needsShell(command), ...options });
  return status === 0 ? stdout.trim() : undefined;
}

/** The environment with `folders` searched first for commands. */
export function withPath(folders, env = process.env) {
  const name = Object.keys(env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  return { ...env, [name]: [...folders, env[name]].join(delimiter) };
}
