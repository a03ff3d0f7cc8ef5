import { signal } from "@preact/signals";
import type { CallOptions, Progress, QueryResult, TabqueryError } from "tabquery";

/** What a query came to: one of the two. */
export interface RunOutcome {
  readonly result?: QueryResult;
  readonly error?: TabqueryError;
}

/** One run of a query, as the screen follows it. */
export class Run {
  readonly progress = signal<Progress | undefined>(undefined);
  /** Undefined while it runs. */
  readonly outcome = signal<RunOutcome | undefined>(undefined);
  readonly finished: Promise<RunOutcome>;
  readonly startedAt = performance.now();
  readonly #stopper = new AbortController();

  constructor(
    readonly sql: string,
    start: (options: Required<CallOptions>) => Promise<QueryResult>,
    /** Where `sql` starts in the editor, if only a selection runs. */
    readonly offset = 0,
  ) {
    const onProgress = (progress: Progress) => {
      this.progress.value = progress;
    };
    this.finished = start({ signal: this.#stopper.signal, onProgress })
      .then(
        (result): RunOutcome => ({ result }),
        (error): RunOutcome => ({ error }),
      )
      .then((outcome) => {
        this.outcome.value = outcome;
        return outcome;
      });
  }

  get isRunning(): boolean {
    return !this.outcome.value;
  }

  stop(): void {
    this.#stopper.abort();
  }
}
