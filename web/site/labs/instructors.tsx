// The instructor's page: grade a class, open a lab of your own, and try the labs on this machine.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a mark is known only by its position

import { ArrowLeft, Download, Play, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { open } from "tabquery";
import type { Lab } from "../../labs/format.js";
import { rehearse } from "../../labs/rehearsal.js";
import { formatDuration, messageOf, plural } from "../../shared/format.js";
import { Button, Notice, Scroll, Spinner } from "../ui/controls.js";
import { DropZone, download } from "../ui/files.js";
import { useAsync } from "../ui/hooks.js";
import { toastError } from "../ui/toasts.js";
import { COLUMNS, Gradebook } from "./gradebook.js";
import type { Shelf } from "./shelf.js";

/** It goes on grading while other pages are looked at. */
const gradebook = new Gradebook();

function Grading({ shelf }: { shelf: Shelf }): VNode {
  const marks = gradebook.marks.value;
  const current = gradebook.current.value;
  return (
    <section class="card stack" aria-label="Grade a class">
      <h2>Grade a class</h2>
      <p class="muted">
        Learners press Export my work and send you the file. Each is replayed here in a new database with its own limits
        of time and memory, and every check is made again. Predictions, hints and solutions are as the file reports
        them.
      </p>
      <DropZone multiple onFiles={(files) => gradebook.add(files, shelf.labs)}>
        Drop submissions here
      </DropZone>
      {marks.length > 0 && (
        <Scroll label="Grades">
          <table class="table">
            <thead>
              <tr>
                {COLUMNS.map(([heading]) => (
                  <th key={heading}>{heading}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {marks.map((mark, at) => (
                <tr key={at}>
                  {COLUMNS.map(([heading, cell]) => (
                    <td key={heading}>{cell(mark)}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </Scroll>
      )}
      {current ? (
        <div class="row" role="status">
          <Spinner /> Replaying {current.text} <Button onClick={() => current.stopper.abort()}>Skip</Button>
        </div>
      ) : (
        marks.length > 0 && (
          <div>
            <Button kind="primary" icon={Download} onClick={() => download("grades.csv", gradebook.toCsv())}>
              Download as CSV
            </Button>
          </div>
        )
      )}
    </section>
  );
}

function OwnLabs({ shelf }: { shelf: Shelf }): VNode {
  const [error, setError] = useState<string>();
  const add = (files: File[]) =>
    shelf.add(files).then(
      () => setError(undefined),
      (error) => setError(messageOf(error)),
    );
  return (
    <section class="card stack" aria-label="Open your own lab">
      <h2>Open your own lab</h2>
      <p class="muted">
        A lab is a <code>lab.md</code>, a <code>setup.sql</code> and any data files. To hand a class one file with your
        labs in it, run <code>tabquery lab bake FOLDER</code>.
      </p>
      <DropZone multiple onFiles={add}>
        Drop its files, its folder or a zip
      </DropZone>
      {error && <Notice kind="error">{error}</Notice>}
      {shelf.added.value.map((lab) => (
        <div key={lab.id} class="row">
          <a href={`#/labs/${lab.id}`}>{lab.title}</a>
          <Button icon={Trash2} label={`Remove ${lab.title}`} onClick={() => shelf.remove(lab).catch(toastError)} />
        </div>
      ))}
    </section>
  );
}

function Trial({ labs }: { labs: readonly Lab[] }): VNode {
  const [lines, setLines] = useState<readonly { title: string; faults: string[]; text: string }[]>([]);
  const [round, setRound] = useState(0);
  async function playAll(signal: AbortSignal): Promise<void> {
    setLines([]);
    for (const lab of round ? labs : []) {
      const [start, faults] = [performance.now(), [] as string[]];
      try {
        for await (const report of rehearse(open, lab, { skipsFailures: true, skipsClaims: true, signal }))
          faults.push(...report.faults.map((fault) => `${report.step.title}: ${fault}`));
      } catch (error) {
        faults.push(messageOf(error));
      }
      signal.throwIfAborted();
      const text = `${plural(lab.steps.length, "solution")} passed in ${formatDuration(performance.now() - start)}`;
      setLines((lines) => [...lines, { title: lab.title, faults, text }]);
    }
  }
  const isRunning = useAsync(playAll, [round]).isPending && round > 0;
  return (
    <section class="card stack" aria-label="Try this machine">
      <h2>Try this machine</h2>
      <p class="muted">Before a class, play every lab's solutions in this browser. Nobody's progress is touched.</p>
      <div class="row">
        <Button icon={Play} disabled={isRunning} onClick={() => setRound(round + 1)}>
          Play every solution
        </Button>
        {isRunning && <Spinner />}
      </div>
      <div role="status" class="lab-trial">
        {lines.map(({ title, faults, text }) => (
          <p key={title}>
            {title}: <span class={faults.length ? "bad" : "good"}>{faults.join(" ") || text}</span>
          </p>
        ))}
      </div>
    </section>
  );
}

export function Instructors({ shelf }: { shelf: Shelf }): VNode {
  return (
    <div class="scroll labs-page instructors">
      <div class="stack">
        <div class="row">
          <a class="button quiet icon-only" href="#/labs" aria-label="All labs" title="All labs">
            <ArrowLeft />
          </a>
          <h1>For instructors</h1>
        </div>
        <Grading shelf={shelf} />
        <div class="lab-tools">
          <OwnLabs shelf={shelf} />
          <Trial labs={shelf.labs} />
        </div>
      </div>
    </div>
  );
}
