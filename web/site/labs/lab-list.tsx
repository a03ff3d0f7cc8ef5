// The labs to choose from, and the learner's name and submission.

import { Check, Download, Presentation, Upload, UserPlus, UserRound } from "lucide-preact";
import type { VNode } from "preact";
import type { Lab } from "../../labs/format.js";
import { passedSteps, readSubmission } from "../../labs/submission.js";
import { plural } from "../../shared/format.js";
import { Button, Meter } from "../ui/controls.js";
import { type Closable, Confirm, Dialog, useDialog } from "../ui/dialog.js";
import { CheckField, TextField, useForm } from "../ui/fields.js";
import { chooseFiles, download } from "../ui/files.js";
import { Menu } from "../ui/menu.js";
import { toast, toastError } from "../ui/toasts.js";
import { GUEST, type Shelf } from "./shelf.js";

function LabCard({ shelf, lab, number }: { shelf: Shelf; lab: Lab; number: number }): VNode {
  const passed = passedSteps(shelf.progressOf(lab));
  const done = lab.steps.filter(({ id }) => passed.has(id)).length;
  const isFinished = done === lab.steps.length;
  return (
    <a class={`card lab-card ${isFinished ? "finished" : ""}`} href={`#/labs/${lab.id}`}>
      <span class="lab-number">{isFinished ? <Check /> : number}</span>
      <h2>{lab.title}</h2>
      <p class="muted">{lab.summary}</p>
      <span class="row muted">
        {done
          ? `${done} of ${plural(lab.steps.length, "step")}`
          : `${plural(lab.steps.length, "step")} · ${lab.minutes} min`}
        {done > 0 && <Meter share={done / lab.steps.length} />}
      </span>
    </a>
  );
}

function NameDialog({ shelf, onNamed, onClose }: Closable & { shelf: Shelf; onNamed?: () => void }): VNode {
  const hasGuestWork = shelf.learner.value === GUEST && Object.keys(shelf.submissionOf(GUEST).labs).length > 0;
  const [form, bind] = useForm({ name: "", keeps: true });
  async function save(): Promise<void> {
    const name = form.name.trim().normalize();
    if (!name || name.length > 80) throw new Error("Give a name of 1 to 80 characters.");
    if ([GUEST, ...shelf.learners].some((other) => other.toLowerCase() === name.toLowerCase()))
      throw new Error(`${name} is already a learner here. Choose that name from the menu, or give another.`);
    if (hasGuestWork && (form.keeps || onNamed)) await shelf.rename(GUEST, name);
    else shelf.learner.value = name;
    onNamed?.();
  }
  return (
    <Dialog title="Who is working?" action="Save" onSubmit={save} onClose={onClose}>
      <TextField label="Name" hint="Each name has its own progress on this computer." required {...bind("name")} />
      {hasGuestWork && !onNamed && <CheckField label="The work done as Guest is mine" {...bind("keeps")} />}
    </Dialog>
  );
}

export function LabList({ shelf }: { shelf: Shelf }): VNode {
  const [dialog, show] = useDialog();
  const learner = shelf.learner.value;
  const askName = (onNamed?: () => void) =>
    show((onClose) => <NameDialog shelf={shelf} onNamed={onNamed} onClose={onClose} />);
  function handIn(): void {
    const submission = shelf.submissionOf(shelf.learner.value);
    download(`${submission.learner}.submission.json`, new Blob([JSON.stringify(submission)]));
  }
  async function resume([file]: File[]): Promise<void> {
    const submission = await readSubmission(file as File);
    const adopt = () => shelf.resume(submission).then(() => toast(`Resumed the work of ${submission.learner}`));
    const here = shelf.submissionOf(submission.learner).labs;
    if (!Object.keys(submission.labs).some((id) => id in here)) return adopt();
    show((onClose) => (
      <Confirm title="Replace this progress" action="Replace" onConfirm={adopt} onClose={onClose}>
        <b>{submission.learner}</b> has worked on some of these labs on this computer. The file will replace that work.
      </Confirm>
    ));
  }
  const learners = shelf.learners.map((name) => ({
    label: name,
    icon: name === learner ? Check : undefined,
    action() {
      shelf.learner.value = name;
    },
  }));
  return (
    <div class="scroll labs-page">
      <div class="stack">
        <div class="row wrap">
          <h1>Labs</h1>
          <span class="push" />
          <Menu
            icon={UserRound}
            items={[...learners, { label: "New learner", icon: UserPlus, action: () => askName() }]}
          >
            {learner}
          </Menu>
          <Button kind="quiet" icon={Download} onClick={() => (learner === GUEST ? askName(handIn) : handIn())}>
            Export my work
          </Button>
          <Button
            kind="quiet"
            icon={Upload}
            onClick={() => chooseFiles((files) => resume(files).catch(toastError), false)}
          >
            Resume from a file
          </Button>
          <a class="button quiet" href="#/labs/_instructors">
            <Presentation /> For instructors
          </a>
        </div>
        <p class="lead muted">
          In each step you predict, run, read the plan, and are checked. Take the labs in any order: each makes its own
          synthetic data, apart from your tables.
        </p>
        <div class="lab-cards">
          {shelf.labs.map((lab, at) => (
            <LabCard key={lab.id} shelf={shelf} lab={lab} number={at + 1} />
          ))}
        </div>
      </div>
      {dialog}
    </div>
  );
}
