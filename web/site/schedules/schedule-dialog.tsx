import type { VNode } from "preact";
import type { ScheduleOptions } from "tabquery";
import { formatInstant } from "../../shared/format.js";
import { useVocabulary } from "../editor/check.js";
import { Editor } from "../editor/editor.js";
import { type Closable, Dialog } from "../ui/dialog.js";
import { SelectField, TextField, useForm } from "../ui/fields.js";
import { toast } from "../ui/toasts.js";
import { useWorkspace } from "../workspace/workspace.js";

const COMMON = [
  "every 15 minutes",
  "every 1 hours",
  "every 24 hours",
  "every day 09:00",
  "every mon 06:00",
  "1 of month 00:00",
  "on demand",
];

/** Between ISO text and a `datetime-local` field, which is taken to be in UTC. */
export const toField = (instant: string | number | Date | undefined): string =>
  instant ? new Date(instant).toISOString().slice(0, 16) : "";
export const fromField = (text: string): Date => new Date(`${text}Z`);

/** A draft with a name is a schedule that exists, and is being changed. */
export function ScheduleDialog({ draft, onClose }: Closable & { draft: Partial<ScheduleOptions> }): VNode {
  const workspace = useWorkspace();
  const { defaultDataset, partitioningField } = draft;
  const isNew = !draft.name;
  const [form, bind] = useForm({
    name: draft.name ?? "",
    query: draft.query ?? "",
    schedule: draft.schedule ?? "every 24 hours",
    destination: draft.destination ?? "",
    writeDisposition: draft.writeDisposition ?? "WRITE_APPEND",
    startTime: toField(draft.startTime),
    endTime: toField(draft.endTime),
  });
  async function save(): Promise<void> {
    const { name, query, schedule, destination, writeDisposition } = form;
    const [startTime, endTime] = [form.startTime, form.endTime].map((text) => (text ? fromField(text) : undefined));
    const target = destination.trim() ? { destination: destination.trim(), writeDisposition, partitioningField } : {};
    const options = { name: name.trim(), query, schedule, defaultDataset, startTime, endTime, ...target };
    const { nextRunTime } = await workspace.change(workspace.db.schedules.create(options, { replace: !isNew }));
    toast(`Saved "${name}"${nextRunTime ? `. It next runs at ${formatInstant(nextRunTime)}` : ""}`);
    workspace.show("schedules");
  }
  return (
    <Dialog
      title={isNew ? "New scheduled query" : "Edit scheduled query"}
      action="Save"
      isWide
      onSubmit={save}
      onClose={onClose}
    >
      <div class="columns halves">
        <div class="stack">
          <TextField label="Name" required disabled={!isNew} {...bind("name")} />
          <TextField
            label="Schedule"
            hint="In BigQuery's words and in UTC, such as: every day 09:00"
            required
            suggestions={COMMON}
            {...bind("schedule")}
          />
          <TextField
            label="Destination table"
            placeholder="dataset.table"
            hint="For a SELECT. The name may hold {run_date}."
            {...bind("destination")}
          />
          <SelectField
            label="Write preference"
            options={[
              ["WRITE_APPEND", "Append to table"],
              ["WRITE_TRUNCATE", "Overwrite table"],
            ]}
            disabled={!form.destination}
            {...bind("writeDisposition")}
          />
          <div class="columns">
            <TextField label="Start (UTC, optional)" type="datetime-local" {...bind("startTime")} />
            <TextField label="End (UTC, optional)" type="datetime-local" {...bind("endTime")} />
          </div>
        </div>
        <div class="card fill dialog-editor">
          <Editor
            label="Scheduled SQL"
            placeholder="The SQL to run. It may use @run_time and @run_date."
            vocabulary={useVocabulary(defaultDataset)}
            {...bind("query")}
          />
        </div>
      </div>
    </Dialog>
  );
}
