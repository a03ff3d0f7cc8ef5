// The database's clock, and the controls that wind it.

import { Clock, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ScheduleRun } from "tabquery";
import { formatInstant, plural } from "../../shared/format.js";
import { Button, Spinner } from "../ui/controls.js";
import { type Closable, Dialog, useDialog } from "../ui/dialog.js";
import { CheckField, TextField, useForm } from "../ui/fields.js";
import { toast, toastError } from "../ui/toasts.js";
import { useWorkspace } from "../workspace/workspace.js";
import { fromField, toField } from "./schedule-dialog.js";

export const HOUR_MS = 3_600_000;
const STEPS = { "1 hour": 1, "1 day": 24, "7 days": 7 * 24 };

export function describeRuns(runs: readonly ScheduleRun[]): string {
  const failed = runs.filter(({ state }) => state === "FAILED").length;
  return `Made ${plural(runs.length, "scheduled run")}${failed ? `, of which ${failed} failed` : ""}`;
}

/** The time to the minute, which is as often as it is read. */
export const clockText = (now: string): string => formatInstant(now).replace(/:\d\d UTC/, " UTC");

function SetClockDialog({ onClose }: Closable): VNode {
  const workspace = useWorkspace();
  const clock = workspace.clock.value;
  const [form, bind] = useForm({ time: toField(clock?.now), stopped: clock?.isStopped ?? false });
  const set = () => workspace.change(workspace.db.clock.set(fromField(form.time), { stopped: form.stopped }));
  return (
    <Dialog title="Set the clock" action="Set" onSubmit={set} onClose={onClose}>
      <TextField
        label="Time (UTC)"
        type="datetime-local"
        hint="The clock jumps there, and skips the scheduled runs in between."
        required
        {...bind("time")}
      />
      <CheckField label="Keep it stopped there" {...bind("stopped")} />
    </Dialog>
  );
}

export function ClockControls(): VNode {
  const workspace = useWorkspace();
  const [dialog, show] = useDialog();
  const [stopper, setStopper] = useState<AbortController>();
  const clock = workspace.clock.value;

  async function advance(hours: number): Promise<void> {
    if (stopper) return;
    const winding = new AbortController();
    setStopper(winding);
    await workspace
      .change(workspace.db.clock.advance(hours * HOUR_MS, { signal: winding.signal }))
      .then((runs) => runs.length && toast(describeRuns(runs)), toastError);
    setStopper(undefined);
  }

  return (
    <fieldset class="row wrap clock" aria-label="Clock" aria-busy={!!stopper}>
      {stopper ? <Spinner /> : <Clock class="muted" />}
      <time role="status">{clock && clockText(clock.now)}</time>
      <span class={`badge ${clock?.isSet ? "warn" : ""}`}>
        {clock?.isStopped ? "Simulated, stopped" : clock?.isSet ? "Simulated" : "Real time"}
      </span>
      {Object.entries(STEPS).map(([name, hours]) => (
        <Button
          key={name}
          title={`Advance the clock by ${name}, running what falls due`}
          onClick={() => advance(hours)}
        >
          +{name}
        </Button>
      ))}
      {workspace.canSetClock && (
        <Button onClick={() => show((onClose) => <SetClockDialog onClose={onClose} />)}>Set</Button>
      )}
      {stopper && (
        <Button icon={Square} onClick={() => stopper.abort()}>
          Stop
        </Button>
      )}
      {!stopper && workspace.canSetClock && (
        <Button disabled={!clock?.isSet} onClick={() => workspace.change(workspace.db.clock.reset()).catch(toastError)}>
          Reset
        </Button>
      )}
      {dialog}
    </fieldset>
  );
}
