import type { VNode } from "preact";
import type { WriteDisposition } from "tabquery";
import { datasetPaths } from "../../shared/catalog.js";
import { formatBytes } from "../../shared/format.js";
import { type Closable, Dialog } from "../ui/dialog.js";
import { CheckField, SelectField, TextField, useForm } from "../ui/fields.js";
import { useAsync } from "../ui/hooks.js";
import type { QuerySettings } from "../workspace/history.js";
import { useWorkspace } from "../workspace/workspace.js";

export const WRITE_PREFERENCES: [WriteDisposition, string][] = [
  ["WRITE_EMPTY", "Write if empty"],
  ["WRITE_APPEND", "Append to table"],
  ["WRITE_TRUNCATE", "Overwrite table"],
];

/** `1000`, `50 MB` or `1.5 GiB`. */
function parseBytes(text: string): number | undefined {
  if (!text.trim()) return undefined;
  const [, digits, prefix = ""] =
    /^\s*((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*(?:([KMGT])i?)?B?\s*$/i.exec(text) ?? [];
  if (!digits) throw new Error(`"${text}" is not a size. Write a number of bytes, or a size such as 50 MB.`);
  return Math.round(
    Number(digits.replaceAll(",", "")) * 1024 ** (prefix ? "KMGT".indexOf(prefix.toUpperCase()) + 1 : 0),
  );
}

/** The short form, unless that would change the number. */
const spellBytes = (bytes: number): string =>
  parseBytes(formatBytes(bytes).replace("PB", "")) === bytes ? formatBytes(bytes) : String(bytes);

interface SettingsProps extends Closable {
  settings: QuerySettings;
  /** Leaves out the cache and the destination. */
  isForReading?: boolean;
  onSave: (settings: QuerySettings) => void;
}

export function SettingsDialog({ settings, isForReading, onSave, onClose }: SettingsProps): VNode {
  const { db, catalog } = useWorkspace();
  const rules = useAsync(() => db.rules(), [db]).value ?? [];
  const [form, bind] = useForm({
    useCache: settings.useCache ?? true,
    defaultDataset: settings.defaultDataset ?? "main",
    destination: settings.destination ?? "",
    writeDisposition: settings.writeDisposition ?? "WRITE_EMPTY",
    limit: settings.maximumBytesBilled === undefined ? "" : spellBytes(settings.maximumBytesBilled),
    disabledRules: settings.disabledRules ?? [],
  });
  const save = () => {
    const { limit, destination, writeDisposition, ...rest } = form;
    const target = destination.trim() ? { destination: destination.trim(), writeDisposition } : {};
    onSave({ slotMemoryBytes: settings.slotMemoryBytes, ...rest, ...target, maximumBytesBilled: parseBytes(limit) });
  };
  const switchRule = (name: string, isOn: boolean) =>
    bind("disabledRules").onChange(
      isOn ? form.disabledRules.filter((rule) => rule !== name) : [...form.disabledRules, name],
    );
  return (
    <Dialog title="Query settings" action="Save" isWide onSubmit={save} onClose={onClose}>
      <div class="columns halves">
        <div class="stack">
          {!isForReading && (
            <>
              <CheckField
                label="Use cached results"
                hint="The same query on unchanged tables is then free, but has no plan."
                {...bind("useCache")}
              />
              <TextField
                label="Destination table"
                placeholder="dataset.table"
                hint="Stores the result of a SELECT."
                {...bind("destination")}
              />
              <SelectField
                label="Write preference"
                options={WRITE_PREFERENCES}
                disabled={!form.destination}
                {...bind("writeDisposition")}
              />
            </>
          )}
          <TextField
            label="Maximum bytes billed"
            placeholder="No limit"
            hint="Such as 50 MB. A query that would bill more fails before it runs."
            {...bind("limit")}
          />
          <SelectField
            label="Default dataset"
            hint="For tables that are named without one."
            options={datasetPaths(catalog.value)}
            {...bind("defaultDataset")}
          />
        </div>
        <fieldset>
          <legend>Optimizer rules</legend>
          <div class="stack rules">
            {rules.map(({ name, why }) => (
              <CheckField
                key={name}
                label={name}
                hint={why}
                value={!form.disabledRules.includes(name)}
                onChange={(isOn) => switchRule(name, isOn)}
              />
            ))}
          </div>
        </fieldset>
      </div>
    </Dialog>
  );
}

/** The settings that differ from the defaults, in a few words each. */
export function describeSettings(settings: QuerySettings): string[] {
  const {
    useCache,
    destination,
    maximumBytesBilled,
    disabledRules,
    slotMemoryBytes,
    defaultDataset = "main",
  } = settings;
  return [
    useCache === false && "Cache off",
    destination && `Into ${destination}`,
    maximumBytesBilled !== undefined && `Limit ${formatBytes(maximumBytesBilled)}`,
    !!disabledRules?.length && `Off: ${disabledRules.join(", ")}`,
    slotMemoryBytes && `Slot memory ${formatBytes(slotMemoryBytes)}`,
    defaultDataset !== "main" && `Dataset ${defaultDataset}`,
  ].filter((text) => typeof text === "string");
}
