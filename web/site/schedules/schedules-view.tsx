// Scheduled queries, and the runs of the chosen one.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a run is known only by its position

import {
  CalendarClock,
  CircleAlert,
  CircleCheck,
  Ellipsis,
  Pause,
  Pencil,
  Play,
  Plus,
  Rewind,
  Trash2,
} from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Schedule, ScheduleRun } from "tabquery";
import { formatBytes, formatCount } from "../../shared/format.js";
import { Failure } from "../results/outcome.js";
import { Button, Empty, Facts, Scroll } from "../ui/controls.js";
import { type Closable, Confirm, Dialog, useDialog } from "../ui/dialog.js";
import { TextField, useForm } from "../ui/fields.js";
import { useAsync } from "../ui/hooks.js";
import { Menu } from "../ui/menu.js";
import { Tabs } from "../ui/tabs.js";
import { toast, toastError } from "../ui/toasts.js";
import { useWorkspace } from "../workspace/workspace.js";
import { ClockControls, clockText, describeRuns, HOUR_MS } from "./clock.js";
import { fromField, ScheduleDialog, toField } from "./schedule-dialog.js";

function RunState({ run }: { run: ScheduleRun }): VNode {
  const isFailed = run.state === "FAILED";
  return (
    <span class="row">
      {isFailed ? <CircleAlert class="bad" /> : <CircleCheck class="good" />}
      {isFailed ? "Failed" : "Succeeded"}
    </span>
  );
}

function BackfillDialog({ name, onClose }: Closable & { name: string }): VNode {
  const workspace = useWorkspace();
  const now = new Date(workspace.clock.value?.now ?? Date.now()).getTime();
  const [form, bind] = useForm({ start: toField(now - 7 * 24 * HOUR_MS), end: toField(now) });
  const backfill = async (signal: AbortSignal) =>
    toast(
      describeRuns(
        await workspace.change(
          workspace.db.schedules.backfill(name, fromField(form.start), fromField(form.end), { signal }),
        ),
      ),
    );
  return (
    <Dialog title="Backfill" action="Run backfill" onSubmit={backfill} onClose={onClose}>
      <p class="muted">Runs the query once for each scheduled time in this range, with that time as its @run_time.</p>
      <div class="columns">
        <TextField label="From (UTC)" type="datetime-local" required {...bind("start")} />
        <TextField label="Up to, not including" type="datetime-local" required {...bind("end")} />
      </div>
    </Dialog>
  );
}

function Runs({ schedule }: { schedule: Schedule }): VNode {
  const { db } = useWorkspace();
  const { value: runs, error } = useAsync(() => db.schedules.history(schedule.name), [schedule]);
  if (error) return <Failure error={error} />;
  if (runs?.length === 0) {
    return (
      <Empty icon={CalendarClock} title="It has not run yet">
        Press Run now, backfill past days, or advance the clock.
      </Empty>
    );
  }
  return (
    <Scroll label="Runs">
      <table class="table">
        <thead>
          <tr>
            <th>Status</th>
            <th>Run time</th>
            <th>Outcome</th>
            <th class="number">Rows</th>
            <th class="number">Processed</th>
          </tr>
        </thead>
        <tbody>
          {runs?.toReversed().map((run, at) => (
            <tr key={at}>
              <td>
                <RunState run={run} />
              </td>
              <td class="clip">{clockText(run.runTime)}</td>
              <td class="breakable">{run.error?.message ?? run.destination}</td>
              <td class="number">{run.rowCount !== undefined && formatCount(run.rowCount)}</td>
              <td class="number">{formatBytes(run.totalBytesProcessed)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroll>
  );
}

function ScheduleDetails({ schedule }: { schedule: Schedule }): VNode {
  const workspace = useWorkspace();
  const { schedules } = workspace.db;
  const [dialog, show] = useDialog();
  const { name, paused, startTime, endTime } = schedule;
  const act = (work: Promise<unknown>) => workspace.change(work).catch(toastError);
  const remove = (onClose: () => void) => (
    <Confirm
      title="Delete scheduled query"
      action="Delete"
      onConfirm={() => workspace.change(schedules.remove(name))}
      onClose={onClose}
    >
      This deletes <b>{name}</b> and the record of its runs. The tables that it wrote stay.
    </Confirm>
  );
  const facts = {
    Schedule: schedule.schedule,
    Starts: startTime && clockText(startTime),
    Ends: endTime && clockText(endTime),
    Destination:
      schedule.destination &&
      `${schedule.destination} (${schedule.writeDisposition === "WRITE_TRUNCATE" ? "overwrite" : "append"})`,
    Query: <pre class="code-block">{schedule.query}</pre>,
  };
  const configuration = () => (
    <Scroll label="Configuration" class="padded">
      <Facts facts={facts} />
    </Scroll>
  );
  return (
    <section class="fill detail" aria-label="Schedule details">
      <div class="toolbar">
        <h2 class="clip">{name}</h2>
        <span class="push" />
        <Button icon={Play} onClick={() => act(schedules.run(name))}>
          Run now
        </Button>
        <Button icon={Rewind} onClick={() => show((onClose) => <BackfillDialog name={name} onClose={onClose} />)}>
          Backfill
        </Button>
        <Menu
          icon={Ellipsis}
          label="More actions"
          items={[
            {
              label: "Edit",
              icon: Pencil,
              action: () => show((onClose) => <ScheduleDialog draft={schedule} onClose={onClose} />),
            },
            {
              label: paused ? "Resume" : "Pause",
              icon: paused ? Play : Pause,
              action: () => act(schedules[paused ? "resume" : "pause"](name)),
            },
            { label: "Delete", icon: Trash2, action: () => show(remove) },
          ]}
        />
      </div>
      <Tabs
        label="About the schedule"
        panels={{ "Run history": () => <Runs schedule={schedule} />, Configuration: configuration }}
      />
      {dialog}
    </section>
  );
}

export function SchedulesView(): VNode {
  const schedules = useWorkspace().schedules.value;
  const [chosenName, choose] = useState<string>();
  const [dialog, show] = useDialog();
  const chosen = schedules.find(({ name }) => name === chosenName) ?? schedules[0];
  const create = () => show((onClose) => <ScheduleDialog draft={{}} onClose={onClose} />);
  return (
    <div class="fill">
      <div class="toolbar">
        <h1>Scheduled queries</h1>
        <Button icon={Plus} onClick={create}>
          New schedule
        </Button>
        <span class="push" />
        <ClockControls />
      </div>
      {chosen ? (
        <div class="list-and-detail">
          <Scroll label="Scheduled queries">
            <table class="table">
              <thead>
                <tr>
                  <th>Name</th>
                  <th>Schedule</th>
                  <th>Next run</th>
                  <th>Last run</th>
                </tr>
              </thead>
              <tbody>
                {schedules.map((schedule) => (
                  <tr key={schedule.name} class={schedule === chosen ? "selected" : undefined}>
                    <th scope="row" class="stretch">
                      <button type="button" class="link clip" onClick={() => choose(schedule.name)}>
                        {schedule.name}
                      </button>
                    </th>
                    <td class="clip">{schedule.schedule}</td>
                    <td class="clip">
                      {schedule.nextRunTime ? clockText(schedule.nextRunTime) : schedule.paused ? "Paused" : "None"}
                    </td>
                    <td>{schedule.lastRun ? <RunState run={schedule.lastRun} /> : "None"}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </Scroll>
          <ScheduleDetails key={chosen.name} schedule={chosen} />
        </div>
      ) : (
        <Empty
          icon={CalendarClock}
          title="No scheduled queries"
          actions={
            <Button kind="primary" onClick={create}>
              Schedule a query
            </Button>
          }
        >
          A scheduled query runs by itself while this page is open. Advance the clock to see a week of runs in a moment.
        </Empty>
      )}
      {dialog}
    </div>
  );
}
