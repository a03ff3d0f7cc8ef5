// The dialogs that make a dataset, and that put files in the file store.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../../shared/format.js";
import { optionsClause, quoteName, quoteText } from "../../shared/names.js";
import { Notice } from "../ui/controls.js";
import { type Closable, Dialog } from "../ui/dialog.js";
import { TextField, useForm } from "../ui/fields.js";
import { DropZone } from "../ui/files.js";
import { toast } from "../ui/toasts.js";
import { useWorkspace } from "../workspace/workspace.js";

export function CreateDatasetDialog({ onClose }: Closable): VNode {
  const workspace = useWorkspace();
  const { datasets, defaultProject } = workspace.catalog.value;
  const [form, bind] = useForm({ name: "", project: defaultProject, description: "" });
  async function create(): Promise<void> {
    const options = optionsClause({ description: form.description && quoteText(form.description) });
    await workspace.query(`CREATE SCHEMA ${quoteName(`${form.project.trim()}.${form.name.trim()}`)}${options}`);
    toast(`Created the dataset ${form.name}`);
  }
  return (
    <Dialog title="Create dataset" action="Create dataset" onSubmit={create} onClose={onClose}>
      <TextField label="Dataset ID" hint="Letters, digits and underscores." required {...bind("name")} />
      <TextField
        label="Project"
        hint="A new name starts a new project."
        required
        suggestions={[...new Set(datasets.map(({ project }) => project))]}
        {...bind("project")}
      />
      <TextField label="Description" {...bind("description")} />
    </Dialog>
  );
}

export function UploadDialog({ onClose }: Closable): VNode {
  const workspace = useWorkspace();
  const [files, setFiles] = useState<File[]>([]);
  const [form, bind] = useForm({ folder: "gs://uploads/" });
  const uriOf = (file: File) => `${form.folder.trim().replace(/\/$/, "")}/${file.name}`;
  const replaced = files.map(uriOf).filter((uri) => workspace.files.value.some((stored) => stored.uri === uri));
  async function upload(signal: AbortSignal): Promise<void> {
    if (!files.length) throw new Error("Choose at least one file.");
    await workspace.change(Promise.all(files.map((file) => workspace.db.files.put(uriOf(file), file, { signal }))));
    toast(`Stored ${plural(files.length, "file")} in ${form.folder}`);
  }
  return (
    <Dialog title="Upload to the file store" action="Upload" onSubmit={upload} onClose={onClose}>
      <DropZone multiple onFiles={setFiles}>
        {files.map(({ name }) => name).join(", ") || "Drop files here"}
      </DropZone>
      <TextField
        label="Folder"
        hint="The file store stands in for Cloud Storage. It is part of this database, on this device."
        required
        {...bind("folder")}
      />
      {replaced.length > 0 && <Notice kind="warning">This replaces {replaced.join(", ")}.</Notice>}
    </Dialog>
  );
}
