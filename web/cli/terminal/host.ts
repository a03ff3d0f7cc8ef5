// The commands' host in Node: standard streams, local files, and a database in a folder.

import { once } from "node:events";
import { createWriteStream, openAsBlob } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { createInterface } from "node:readline/promises";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { type Database, open, type Progress } from "tabquery";
import { formatCount } from "../../shared/format.js";
import type { Host } from "../host.js";

const DEFAULT_FOLDER = ".tabquery";
const REDRAW_MS = 100;
const { stdin, stdout, stderr } = process;

/** Control characters in data must not drive the terminal. A pipe gets them as they are. */
const safeFor = (stream: NodeJS.WriteStream, text: string): string =>
  stream.isTTY
    ? text.replace(/(?![\n\t])\p{Cc}/gu, (code) => `\\x${code.charCodeAt(0).toString(16).padStart(2, "0")}`)
    : text;

export class TerminalHost implements Host {
  #db?: Database;
  #drawnAt = performance.now();
  #hasProgressLine = false;

  constructor(readonly signal: AbortSignal) {}

  async database(location = process.env.TABQUERY_DATABASE || DEFAULT_FOLDER): Promise<Database> {
    // Reading the engine from its file saves unpacking the copy inside the package.
    const wasm = new URL("tabquery.wasm", import.meta.url);
    this.#db = await open({ wasm, storage: location === ":memory:" ? undefined : location });
    return this.#db;
  }

  async print(text: string): Promise<void> {
    this.#eraseProgress();
    if (!stdout.write(`${safeFor(stdout, text)}\n`)) await once(stdout, "drain");
  }

  remark(text: string): void {
    this.#eraseProgress();
    stderr.write(`${safeFor(stderr, text)}\n`);
  }

  progress({ completed, total }: Progress): void {
    if (!stderr.isTTY || !completed || performance.now() < this.#drawnAt + REDRAW_MS) return;
    this.#drawnAt = performance.now();
    this.#eraseProgress();
    const share = total ? Math.min(completed / total, 1) : undefined;
    stderr.write(
      share === undefined
        ? `Working: ${formatCount(completed)}`
        : `[${"#".repeat(share * 30).padEnd(30)}] ${Math.floor(share * 100)}%`,
    );
    this.#hasProgressLine = true;
  }

  /** With nobody at the keyboard, the answer is no. */
  async confirm(question: string): Promise<boolean> {
    if (!stdin.isTTY) return false;
    const prompt = createInterface({ input: stdin, output: stderr, terminal: false });
    const answer = await prompt
      .question(`${safeFor(stderr, question)} (y/N) `, { signal: this.signal })
      .finally(() => prompt.close());
    return /^y(es)?$/i.test(answer.trim());
  }

  async input(): Promise<string> {
    return stdin.isTTY ? "" : new TextDecoder().decode(await buffer(stdin));
  }

  async readFile(path: string): Promise<Blob> {
    if (path === "-") return new Blob([await buffer(stdin)]);
    const found = await stat(path).catch(({ code }) => {
      throw new Error(code === "ENOENT" ? `Not found: the file ${path}` : `Cannot read ${path}: ${code}`);
    });
    if (found.isDirectory()) throw new Error(`${path} is a folder. Name a file in it.`);
    if (!found.isFile())
      throw new Error(`${path} is not a regular file. To load a stream, pipe it in and name the source -.`);
    return openAsBlob(path);
  }

  /** Writes beside the file and then renames, so that a failure leaves the old one whole. */
  async writeFile(path: string, content: Blob, mayReplace: boolean): Promise<void> {
    if (path === "-") return pipeline(content.stream(), stdout, { end: false });
    const existing = await stat(path).catch(() => undefined);
    if (existing?.isDirectory()) throw new Error(`${path} is a folder. Name a file in it.`);
    if (existing && !existing.isFile())
      throw new Error(`${path} is not a regular file. Name a file, or - for standard output.`);
    if (existing && !mayReplace && !(await this.confirm(`Replace ${path}?`)))
      throw new Error(`${path} exists, and was left as it is. Pass -f to replace it.`);
    const partial = `${path}.${process.pid}.partial`;
    try {
      await pipeline(content.stream(), createWriteStream(partial, { mode: existing?.mode }), { signal: this.signal });
      await rename(partial, path);
    } catch (error) {
      await rm(partial, { force: true });
      throw new Error(
        `Cannot write ${path}: ${(error as NodeJS.ErrnoException).code === "ENOENT" ? "its folder does not exist" : (error as Error).message}`,
      );
    }
  }

  async close(): Promise<void> {
    this.#eraseProgress();
    await this.#db?.close();
  }

  #eraseProgress(): void {
    if (this.#hasProgressLine) stderr.write("\r\x1b[K");
    this.#hasProgressLine = false;
  }
}
