// The commands' host in the page: a transcript, and dropped files in place of a disk.

import { type Signal, signal } from "@preact/signals";
import type { Progress } from "tabquery";
import { type Host, UsageError } from "../../cli/host.js";
import { EXIT, runCommand } from "../../cli/run.js";
import { download } from "../ui/files.js";
import { remembered } from "../ui/remembered.js";
import type { Workspace } from "../workspace/workspace.js";

export interface Line {
  readonly id: number;
  readonly kind: "typed" | "output" | "remark" | "error";
  readonly text: string;
}

const PROGRAM = { name: "bq", extras: { clear: "Empty this pane" } };
const MOST_LINES = 200;
const MOST_RECALLED = 100;
/** For one command. More would slow the page, and nobody would read it. */
const MOST_CHARACTERS = 200_000;

export class ShellSession {
  readonly transcript = signal<readonly Line[]>([]);
  /** What was typed, the latest last. */
  readonly recalled: Signal<readonly string[]>;
  /** Present while a command runs. */
  readonly stopper = signal<AbortController | undefined>(undefined);
  readonly progress = signal<Progress | undefined>(undefined);
  readonly question = signal<{ text: string; answer: (isYes: boolean) => void } | undefined>(undefined);
  readonly #files = new Map<string, File>();
  #lineCount = 0;

  constructor(private readonly workspace: Workspace) {
    this.recalled = remembered(workspace.storage && `${workspace.storage}:shell`, []);
  }

  addFiles(files: File[]): void {
    for (const file of files) this.#files.set(file.name, file);
    this.#append("remark", `Commands can now read: ${files.map(({ name }) => name).join(", ")}`);
  }

  /** Runs the commands of `text` until one fails. */
  async run(text: string, commands: string[][]): Promise<void> {
    this.recalled.value = [...this.recalled.value.filter((old) => old !== text).slice(-MOST_RECALLED), text];
    this.#append("typed", `$ ${text}`);
    const stopper = new AbortController();
    this.stopper.value = stopper;
    for (const typed of commands) {
      const words = ["bq", "tabquery", "gsutil"].includes(typed[0] ?? "") ? typed.slice(1) : typed;
      if (words[0] === "clear") this.transcript.value = [];
      else if ((await this.workspace.change(runCommand(words, this.#host(stopper.signal), PROGRAM))) !== EXIT.done)
        break;
    }
    this.stopper.value = undefined;
    this.progress.value = undefined;
  }

  stop(): void {
    this.stopper.value?.abort();
    this.question.value?.answer(false);
  }

  #append(kind: Line["kind"], text: string): void {
    this.transcript.value = [...this.transcript.value.slice(-MOST_LINES), { id: this.#lineCount++, kind, text }];
  }

  #host(signal: AbortSignal): Host {
    let room = MOST_CHARACTERS;
    return {
      signal,
      jobs: this.workspace,
      database: async (location) => {
        if (location) throw new UsageError("--database is for a terminal. This pane works on the console's database.");
        return this.workspace.db;
      },
      print: (text) => {
        this.#append("output", text.slice(0, room));
        room -= text.length;
        if (room < 0) throw new Error("The rest is too long for this pane. Print fewer rows with -n, or use extract.");
      },
      remark: (text) => this.#append(text.startsWith("Error: ") ? "error" : "remark", text),
      progress: (progress) => {
        this.progress.value = progress;
      },
      confirm: (question) =>
        new Promise((resolve) => {
          const answer = (isYes: boolean) => {
            this.question.value = undefined;
            this.#append("typed", `${question} ${isYes ? "yes" : "no"}`);
            resolve(isYes);
          };
          this.question.value = { text: `${question} (y/N)`, answer };
        }),
      input: async () => "",
      readFile: async (path) => {
        const file = this.#files.get(path.replace(/^\.\//, ""));
        if (file) return file;
        throw new Error(
          `A page cannot read ${path} from your disk. Drop the file on this pane first, or name a gs:// address.`,
        );
      },
      writeFile: async (path, content) => download(path.split("/").at(-1) ?? path, content),
    };
  }
}
