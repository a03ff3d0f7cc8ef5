// Runs one bq-style command on a host. The terminal and the site's shell pane both start here.

import { messageOf } from "../shared/format.js";
import { cp } from "./commands/cp.js";
import { extract } from "./commands/extract.js";
import { head } from "./commands/head.js";
import { load } from "./commands/load.js";
import { ls } from "./commands/ls.js";
import { mk } from "./commands/mk.js";
import { query } from "./commands/query.js";
import { rm } from "./commands/rm.js";
import { show } from "./commands/show.js";
import { type Command, Context, GLOBAL_FLAGS } from "./context.js";
import { type Flags, looksLikeFlag, parseFlags } from "./flags.js";
import { type Host, UsageError } from "./host.js";

const COMMANDS = new Map<string, Command>(Object.entries({ mk, load, query, ls, show, head, cp, extract, rm }));

export const EXIT = { done: 0, failed: 1, misused: 2, stopped: 130 } as const;

/** The name that the commands go by on a host, and the summaries of the host's own commands. */
export interface Program {
  readonly name: string;
  readonly extras: Readonly<Record<string, string>>;
}

function twoColumns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

export const describeFlags = (flags: Flags): string =>
  twoColumns(Object.entries(flags).map(([name, { short, help }]) => [`${short ? `-${short}, ` : ""}--${name}`, help]));

function helpFor({ name: program, extras }: Program, name = ""): string {
  const command = COMMANDS.get(name);
  if (command) {
    return `${command.summary}.\n\nUsage: ${program} ${name} [FLAGS] ${command.operands}\n\n${describeFlags(command.flags)}\n\nExample: ${program} ${command.example}`;
  }
  const summaries = twoColumns([
    ...[...COMMANDS].map(([name, { summary }]): [string, string] => [name, summary]),
    ...Object.entries(extras),
  ]);
  return `Usage: ${program} COMMAND [FLAGS] [ARGUMENTS]\n\n${summaries}\n\nFlags for every command:\n${describeFlags(GLOBAL_FLAGS)}\n\nSee a command's own flags with: ${program} help COMMAND`;
}

/** Where the command's name is: global flags may come before it, some with a value of their own. */
function commandAt(words: readonly string[]): number {
  const takesValue = (word = "") =>
    Object.entries(GLOBAL_FLAGS).some(([name, { type }]) => word === `--${name}` && type !== "boolean");
  return words.findIndex((word, at) => !looksLikeFlag(word) && !takesValue(words[at - 1]));
}

function checkOperands({ operands: pattern }: Command, operands: readonly string[]): void {
  const expected = pattern.split(" ");
  const missing = expected.slice(operands.length).find((name) => !name.startsWith("["));
  if (missing) throw new UsageError(`${missing.replace("…", "")} is missing`);
  if (operands.length > expected.length && !pattern.includes("…"))
    throw new UsageError(`"${operands[expected.length]}" is one argument too many`);
}

/** Gives the exit code. Failures are reported through the host, and never thrown. */
export async function runCommand(words: readonly string[], host: Host, program: Program): Promise<number> {
  const at = commandAt(words);
  const name = words[at] ?? "help";
  const command = COMMANDS.get(name);
  try {
    if (!command && name !== "help") throw new UsageError(`Unknown command "${name}"`);
    const { values, operands } = parseFlags(
      words.filter((_, other) => other !== at),
      { ...GLOBAL_FLAGS, ...command?.flags },
    );
    if (!command || values.help) {
      await host.print(helpFor(program, command ? name : operands[0]));
      return EXIT.done;
    }
    checkOperands(command, operands);
    const db = await host.database(values.database);
    await command.run(new Context(host, db, await db.catalog(), values), values, operands);
    return EXIT.done;
  } catch (error) {
    if (host.signal.aborted) {
      host.remark("Stopped.");
      return EXIT.stopped;
    }
    const isMisuse = error instanceof UsageError;
    host.remark(
      `Error: ${messageOf(error)}${isMisuse ? `\nSee: ${program.name} help${command ? ` ${name}` : ""}` : ""}`,
    );
    return isMisuse ? EXIT.misused : EXIT.failed;
  }
}
