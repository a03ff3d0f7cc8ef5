// Flags as bq reads them: `--name=value`, `--name value`, `-n 5`, `--flag`, `--flag=false` and `--noflag`.

import { UsageError } from "./host.js";

export interface Flag {
  readonly type: "boolean" | "string" | "number" | "list";
  readonly short?: string;
  readonly help: string;
}

export type Flags = Readonly<Record<string, Flag>>;

type ValueOf = { boolean: boolean; string: string; number: number; list: string[] };
export type FlagValues<F extends Flags> = { [Name in keyof F]?: ValueOf[F[Name]["type"]] };

const flagOf =
  <T extends Flag["type"]>(type: T) =>
  (help: string, short?: string) => ({ type, help, short });

export const [toggle, text, count, list] = [
  flagOf("boolean"),
  flagOf("string"),
  flagOf("number"),
  flagOf("list"),
] as const;

const TRUTHS: Record<string, boolean> = { true: true, t: true, 1: true, false: false, f: false, 0: false };

/** SQL may start with a `-- comment`, which is not a flag. */
const FLAG = /^--?([A-Za-z][\w-]*)(?:=(.*))?$/s;

export const looksLikeFlag = (word: string): boolean => FLAG.test(word);

export function parseFlags<F extends Flags>(
  words: readonly string[],
  flags: F,
): { values: FlagValues<F>; operands: string[] } {
  const values: Record<string, ValueOf[Flag["type"]]> = {};
  const operands: string[] = [];
  const rest = [...words];
  const find = (wanted: string) =>
    Object.entries(flags).find(([name, { short }]) => name === wanted || short === wanted);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, written, attached] = FLAG.exec(word) ?? [];
    if (!written) {
      operands.push(...(word === "--" ? rest.splice(0) : [word]));
      continue;
    }
    const spelled = written.replaceAll("-", "_");
    const negated = find(spelled.replace(/^no_?/, ""));
    const [name, flag] = find(spelled) ?? (negated?.[1].type === "boolean" && attached === undefined ? negated : []);
    if (!name || !flag) {
      // `-rf` is `-r -f`.
      if (!/^-[a-z]{2,}$/.test(word) || ![...written].every((letter) => find(letter)?.[1].type === "boolean")) {
        throw new UsageError(`Unknown flag ${word.split("=")[0]}`);
      }
      rest.unshift(...[...written].map((letter) => `-${letter}`));
    } else if (flag.type === "boolean") {
      const truth = attached === undefined ? !!find(spelled) : TRUTHS[attached.toLowerCase()];
      if (typeof truth !== "boolean") throw new UsageError(`--${name} must be true or false, not "${attached}"`);
      values[name] = truth;
    } else {
      const value = attached ?? rest.shift();
      if (value === undefined) throw new UsageError(`--${name} needs a value`);
      if (flag.type === "number" && !/^\d+$/.test(value))
        throw new UsageError(`--${name} must be a whole number, not "${value}"`);
      if (flag.type === "list") values[name] = [...((values[name] ?? []) as string[]), value];
      else values[name] = flag.type === "number" ? Number(value) : value;
    }
  }
  return { values: values as FlagValues<F>, operands };
}
