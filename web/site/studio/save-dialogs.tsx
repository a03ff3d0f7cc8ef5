// The ways to keep a query: under a name, as a view, or in a link.

import type { VNode } from "preact";
import { datasetPaths } from "../../shared/catalog.js";
import { quoteName } from "../../shared/names.js";
import { ensureReadOnly } from "../../shared/read-only.js";
import { type Closable, Confirm, Dialog } from "../ui/dialog.js";
import { CheckField, SelectField, TextField, useForm } from "../ui/fields.js";
import { toast } from "../ui/toasts.js";
import { newId } from "../workspace/documents.js";
import type { QueryTab } from "../workspace/open-tabs.js";
import { useWorkspace } from "../workspace/workspace.js";
import { linkTo } from "./share.js";

type Props = Closable & { tab: QueryTab };

export function SaveQueryDialog({ tab, onClose }: Props): VNode {
  const { savedQueries, tabs } = useWorkspace();
  const [form, bind] = useForm({ name: tab.title });
  async function save(): Promise<void> {
    const name = form.name.trim();
    const namesake = savedQueries.all.value.find((saved) => saved.name === name);
    if (!name) throw new Error("Give the query a name.");
    if (namesake && namesake.id !== tab.savedId)
      throw new Error(`A saved query is already named "${name}". Choose another name.`);
    const id = namesake?.id ?? newId();
    await savedQueries.save({ id, name, sql: tab.sql, settings: tab.settings });
    tabs.update(tab.id, { title: name, savedId: id });
    toast(`Saved "${name}"`);
  }
  return (
    <Dialog title="Save query" action="Save" onSubmit={save} onClose={onClose}>
      <TextField
        label="Name"
        hint="Saved queries are listed in the explorer. A new name saves a copy."
        required
        {...bind("name")}
      />
    </Dialog>
  );
}

export function DeleteQueryDialog({ tab, onClose }: Props): VNode {
  const { savedQueries } = useWorkspace();
  const saved = savedQueries.all.value.find(({ id }) => id === tab.savedId);
  return (
    <Confirm
      title="Delete saved query"
      action="Delete"
      onConfirm={() => saved && savedQueries.remove(saved)}
      onClose={onClose}
    >
      <b>{tab.title}</b> will leave the explorer. This tab stays open.
    </Confirm>
  );
}

export function SaveViewDialog({ tab, onClose }: Props): VNode {
  const workspace = useWorkspace();
  const { defaultDataset } = tab.settings;
  const [form, bind] = useForm({ dataset: defaultDataset ?? "main", name: "", replace: false });
  async function save(): Promise<void> {
    const path = `${form.dataset}.${form.name.trim()}`;
    await ensureReadOnly(workspace.db, tab.sql, { defaultDataset });
    await workspace.query(`CREATE ${form.replace ? "OR REPLACE " : ""}VIEW ${quoteName(path)} AS\n${tab.sql}`, {
      defaultDataset,
    });
    toast(`Created the view ${path}`);
  }
  return (
    <Dialog title="Save as view" action="Save" onSubmit={save} onClose={onClose}>
      <TextField label="View name" required {...bind("name")} />
      <SelectField label="Dataset" options={datasetPaths(workspace.catalog.value)} {...bind("dataset")} />
      <CheckField label="Replace a view of this name" {...bind("replace")} />
    </Dialog>
  );
}

export function ShareDialog({ tab, onClose }: Props): VNode {
  const link = linkTo(tab.sql);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(link);
    } catch {
      throw new Error("The browser would not copy. Select the link and copy it yourself.");
    }
    toast("Copied the link");
  }
  return (
    <Dialog title="Share query" action="Copy link" onSubmit={copy} onClose={onClose}>
      <p class="muted">
        The link holds the SQL and none of your data. It opens in a new tab of the editor, and never runs by itself.
      </p>
      <input class="mono" readOnly aria-label="Link" value={link} onFocus={(event) => event.currentTarget.select()} />
    </Dialog>
  );
}
