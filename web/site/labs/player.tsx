// A lab's guide, beside a console on the lab's own database.

import { ArrowLeft, Check, CircleAlert, Ellipsis, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Lab } from "../../labs/format.js";
import { NO_PROGRESS, SIZES } from "../../labs/submission.js";
import { clockText } from "../schedules/clock.js";
import { ShellDock } from "../shell/shell-dock.js";
import { Button, Empty, Loading } from "../ui/controls.js";
import { Confirm, useDialog } from "../ui/dialog.js";
import { useAsync } from "../ui/hooks.js";
import { Menu } from "../ui/menu.js";
import { remembered } from "../ui/remembered.js";
import { Splitter } from "../ui/splitter.js";
import { toastError } from "../ui/toasts.js";
import { WORK_VIEWS, WorkView } from "../views.js";
import { WorkspaceContext } from "../workspace/workspace.js";
import { Markdown } from "./markdown.js";
import { Play } from "./play.js";
import type { Shelf } from "./shelf.js";
import { StepView } from "./step-view.js";

const guideWidth = remembered("guide-width", 410);

function Steps({ play }: { play: Play }): VNode {
  const { passed } = play;
  return (
    <nav class="lab-steps" aria-label="Steps">
      {play.lab.steps.map((step, at) => (
        <button
          key={step.id}
          type="button"
          class={passed.has(step.id) ? "passed" : ""}
          title={step.title}
          aria-label={`Step ${at + 1}: ${step.title}${passed.has(step.id) ? ", passed" : ""}`}
          aria-current={step === play.step ? "step" : undefined}
          onClick={() => play.goTo(step)}
        >
          {passed.has(step.id) ? <Check /> : at + 1}
        </button>
      ))}
    </nav>
  );
}

function Bench({ play }: { play: Play }): VNode {
  const { workspace, hasShell } = play;
  const view = workspace.view.value;
  const clock = workspace.clock.value;
  const toggleShell = () => {
    hasShell.value = !hasShell.value;
  };
  return (
    <WorkspaceContext.Provider value={workspace}>
      <section class="fill lab-bench" aria-label="The lab's console" data-dialog-frame>
        <div class="toolbar">
          {WORK_VIEWS.map(([name, label, icon]) => (
            <Button
              key={name}
              kind="quiet"
              icon={icon}
              aria-pressed={name === view}
              onClick={() => workspace.show(name)}
            >
              {label}
            </Button>
          ))}
          <span class="push muted">Lab clock {clock && clockText(clock.now)}</span>
          <Button kind="quiet" icon={SquareTerminal} aria-pressed={hasShell.value} onClick={toggleShell}>
            Shell
          </Button>
        </div>
        <WorkView name={view} />
        {hasShell.value && <ShellDock onClose={toggleShell} />}
      </section>
    </WorkspaceContext.Provider>
  );
}

export function Player({ shelf, lab }: { shelf: Shelf; lab: Lab }): VNode {
  const learner = shelf.learner.value;
  const progress = shelf.progressOf(lab);
  const [resets, setResets] = useState(0);
  const [dialog, show] = useDialog();
  const inputs = [lab, learner, progress.size, resets];
  const { value, error, isPending } = useAsync((signal) => Play.begin(shelf, lab, learner, signal), inputs);
  const play = isPending ? undefined : value;

  async function reset(): Promise<void> {
    // The hints and solutions that were opened stay on the record.
    const opened = Object.entries(progress.notes).map(([id, { hints, sawSolution }]) => [id, { hints, sawSolution }]);
    await shelf.save(learner, lab.id, { ...NO_PROGRESS, size: progress.size, notes: Object.fromEntries(opened) });
    setResets(resets + 1);
  }
  const confirmReset = () =>
    show((onClose) => (
      <Confirm title="Reset the lab" action="Reset" onConfirm={reset} onClose={onClose}>
        The queries, tables and passed steps of <b>{learner}</b> in this lab will be cleared, and its data made afresh.
        Hints and solutions that were opened stay open.
      </Confirm>
    ));
  const sizes = SIZES.map((size) => ({
    label: size === 1 ? "Usual data size" : `${size} times the data`,
    icon: size === progress.size ? Check : undefined,
    action: () => shelf.save(learner, lab.id, { ...progress, size }).catch(toastError),
  }));

  return (
    <div class="lab-player">
      <section class="lab-guide" aria-label="Guide" style={{ width: `${guideWidth.value}px` }}>
        <div class="toolbar">
          <a class="button quiet icon-only" href="#/labs" aria-label="All labs" title="All labs">
            <ArrowLeft />
          </a>
          <h1 class="clip">{lab.title}</h1>
          <span class="badge push clip" title="The learner">
            {learner}
          </span>
          <Menu
            icon={Ellipsis}
            label="Lab options"
            items={[...sizes, { label: "Reset the lab", action: confirmReset }]}
          />
        </div>
        {play ? (
          <>
            <Steps play={play} />
            <StepView key={play.step.id} play={play} step={play.step} />
          </>
        ) : (
          <div class="lab-step muted">
            <Markdown tokens={lab.introduction} />
          </div>
        )}
      </section>
      <Splitter label="Width of the guide" pane="left" size={guideWidth} min={340} max={700} />
      {play && <Bench play={play} />}
      {isPending && (
        <Loading>Making this lab's data{progress.journal.length > 0 && ", and restoring your work"}</Loading>
      )}
      {!isPending && error && (
        <Empty icon={CircleAlert} title="The lab could not start">
          {error.message} The lab's menu can lower the data size, or reset the lab.
        </Empty>
      )}
      {dialog}
    </div>
  );
}
