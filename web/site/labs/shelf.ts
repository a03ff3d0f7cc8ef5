// The labs on this machine, who is working on them, and how far each learner has come.

import { signal } from "@preact/signals";
import builtIn from "built-in-labs";
import { createStore, del, delMany, entries, set, setMany, type UseStore } from "idb-keyval";
import { BAKED_TYPE, ensureSmall, isLitter, unpack } from "../../labs/archive.js";
import { type Lab, type LabFiles, readLab } from "../../labs/format.js";
import { NO_PROGRESS, type Progress, type Submission } from "../../labs/submission.js";
import { fromBase64 } from "../../shared/base64.js";
import { messageOf } from "../../shared/format.js";
import { useAsync } from "../ui/hooks.js";
import { remembered } from "../ui/remembered.js";
import { toastError } from "../ui/toasts.js";
import { useWorkspace } from "../workspace/workspace.js";

/** Whoever has not given a name. */
export const GUEST = "Guest";

/** Progress is stored part by part, so that a keystroke does not write out a journal that may hold whole files. */
type Key = [kind: "lab", id: string] | [kind: "progress", learner: string, id: string, part: keyof Progress];

const PARTS = Object.keys(NO_PROGRESS) as (keyof Progress)[];

/** The labs that come in the page itself. One that was baked in takes the place of a built-in one with its id. */
function fixedLabs(): Lab[] {
  const encode = (texts: Record<string, string>): LabFiles =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, new TextEncoder().encode(text)]));
  const baked = [...document.querySelectorAll(`script[type="${BAKED_TYPE}"]`)].map(({ textContent }) =>
    unpack(fromBase64(textContent ?? "")),
  );
  return [...new Map([...builtIn.map(encode), ...baked].map(readLab).map((lab) => [lab.id, lab])).values()];
}

async function filesOf(chosen: File[]): Promise<LabFiles> {
  ensureSmall(chosen.reduce((sum, { size }) => sum + size, 0));
  const read = async (file: File) => [file.name, new Uint8Array(await file.arrayBuffer())] as const;
  const files = await Promise.all(chosen.filter(({ name }) => !isLitter(name)).map(read));
  const [name, bytes] = files[0] ?? [];
  return files.length === 1 && bytes && /\.zip$/i.test(name ?? "") ? unpack(bytes) : Object.fromEntries(files);
}

export class Shelf {
  readonly fixed = fixedLabs();
  readonly added = signal<readonly Lab[]>([]);
  readonly learner;
  /** By learner, and then by lab. */
  readonly #progress = signal<ReadonlyMap<string, ReadonlyMap<string, Progress>>>(new Map());
  readonly #store?: UseStore;

  private constructor(storage?: string) {
    this.learner = remembered(storage && `${storage}:learner`, GUEST);
    if (storage) this.#store = createStore(`${storage}-labs`, "labs");
  }

  /** Without `storage`, everything lasts for the visit. */
  static async open(storage?: string): Promise<Shelf> {
    const shelf = new Shelf(storage);
    for (const [key, value] of shelf.#store ? await entries<Key>(shelf.#store) : []) {
      try {
        if (key[0] === "progress") {
          const [, learner, id, part] = key;
          shelf.#show(learner, id, { ...shelf.progressOf({ id }, learner), [part]: value });
        } else shelf.added.value = [...shelf.added.value, readLab(value)];
      } catch (error) {
        toastError(`The lab ${key[1]} could not be read. ${messageOf(error)}`);
      }
    }
    return shelf;
  }

  get labs(): Lab[] {
    return [...this.fixed, ...this.added.value.filter(({ id }) => !this.fixed.some((lab) => lab.id === id))];
  }

  get learners(): string[] {
    return [...new Set([this.learner.value, ...this.#progress.value.keys()])].sort();
  }

  /** Opening a lab again replaces it, and keeps the progress made on it. */
  async add(chosen: File[]): Promise<Lab> {
    const files = await filesOf(chosen);
    const lab = readLab(files);
    if (this.fixed.some(({ id }) => id === lab.id)) throw new Error(`The id ${lab.id} is taken. Change it in lab.md.`);
    await this.#write((store) => set(["lab", lab.id], files, store));
    this.added.value = [...this.added.value.filter(({ id }) => id !== lab.id), lab];
    return lab;
  }

  async remove(lab: Lab): Promise<void> {
    await this.#write((store) => del(["lab", lab.id], store));
    this.added.value = this.added.value.filter((other) => other !== lab);
  }

  progressOf(lab: Pick<Lab, "id">, learner = this.learner.value): Progress {
    return this.#progress.value.get(learner)?.get(lab.id) ?? NO_PROGRESS;
  }

  /** Without `progress`, forgets it. */
  save(learner: string, id: string, progress: Progress | undefined): Promise<void> {
    const old = this.#progress.peek().get(learner)?.get(id);
    this.#show(learner, id, progress);
    const keyOf = (part: keyof Progress): Key => ["progress", learner, id, part];
    if (!progress) return this.#write((store) => delMany(PARTS.map(keyOf), store));
    const changed = PARTS.filter((part) => progress[part] !== old?.[part]);
    const changes = changed.map((part): [Key, unknown] => [keyOf(part), progress[part]]);
    return this.#write((store) => setMany(changes, store));
  }

  submissionOf(learner: string): Submission {
    return { kind: "tabquery-submission", learner, labs: Object.fromEntries(this.#progress.value.get(learner) ?? []) };
  }

  /** Replaces the learner's progress in the labs that the submission has. */
  async resume({ learner, labs }: Submission): Promise<void> {
    for (const [id, progress] of Object.entries(labs)) await this.save(learner, id, progress);
    this.learner.value = learner;
  }

  async rename(learner: string, name: string): Promise<void> {
    const submission = this.submissionOf(learner);
    await this.resume({ ...submission, learner: name });
    for (const id of Object.keys(submission.labs)) await this.save(learner, id, undefined);
  }

  #show(learner: string, id: string, progress: Progress | undefined): void {
    const [all, own] = [new Map(this.#progress.peek()), new Map(this.#progress.peek().get(learner))];
    if (progress) own.set(id, progress);
    else own.delete(id);
    if (own.size) all.set(learner, own);
    else all.delete(learner);
    this.#progress.value = all;
  }

  /** Closing the tab would drop a write that a slow disk has not finished, so until then the browser asks first. */
  async #write(write: (store: UseStore) => Promise<void>): Promise<void> {
    if (!this.#store) return;
    const ask = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", ask);
    await write(this.#store).finally(() => removeEventListener("beforeunload", ask));
  }
}

/** Read afresh for each workspace, because another tab may have had the storage in between. */
const shelves = new WeakMap<object, Promise<Shelf>>();

export function useShelf(): { value?: Shelf; error?: Error } {
  const workspace = useWorkspace();
  return useAsync(() => {
    const shelf = shelves.get(workspace) ?? Shelf.open(workspace.storage);
    shelves.set(workspace, shelf);
    return shelf;
  }, [workspace]);
}
