// Saved queries and dashboards. They are JSON in the database's file store, so they travel with a saved database.

import { signal } from "@preact/signals";
import type { Database } from "tabquery";

export const DOCUMENT_BUCKET = "gs://tabquery-console/";

export const newId = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join("");

export class Documents<T extends { readonly id: string; readonly name: string }> {
  /** By name. */
  readonly all = signal<readonly T[]>([]);
  readonly #folder: string;

  constructor(
    private readonly db: Database,
    folder: string,
  ) {
    this.#folder = `${DOCUMENT_BUCKET}${folder}/`;
  }

  async read(): Promise<void> {
    const files = await this.db.files.list(this.#folder);
    const read = async (uri: string): Promise<T> => JSON.parse(new TextDecoder().decode(await this.db.files.get(uri)));
    // SQL can write to this folder too, so a file may be something else.
    const found = await Promise.allSettled(files.map(({ uri }) => read(uri)));
    this.#show(found.flatMap((file) => (file.status === "fulfilled" && file.value?.name ? [file.value] : [])));
  }

  async save(document: T): Promise<void> {
    await this.db.files.put(`${this.#folder}${document.id}.json`, new Blob([JSON.stringify(document)]));
    this.#show([...this.all.value.filter(({ id }) => id !== document.id), document]);
  }

  async remove(document: T): Promise<void> {
    await this.db.files.remove(`${this.#folder}${document.id}.json`);
    this.#show(this.all.value.filter(({ id }) => id !== document.id));
  }

  #show(documents: T[]): void {
    this.all.value = documents.sort((a, b) => String(a.name).localeCompare(b.name));
  }
}
