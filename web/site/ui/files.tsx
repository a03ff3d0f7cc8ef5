// Files into and out of the page.

import { Upload } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { Button } from "./controls.js";
import { toastError } from "./toasts.js";

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function chooseFiles(onFiles: (files: File[]) => void, multiple = true): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple });
  input.onchange = () => input.files?.length && onFiles([...input.files]);
  input.click();
}

/** A file, or all in a folder but the hidden ones, each named by its path inside the folder that was dropped. */
async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle));
    return [new File([file], entry.fullPath.split("/").slice(2).join("/"))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (!entries.length) return files;
    for (const inner of entries) if (!inner.name.startsWith(".")) files.push(...(await filesIn(inner)));
  }
}

async function droppedFiles({ items }: DataTransfer): Promise<File[]> {
  const found = [...items].map((item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return item.getAsFile() ?? [];
    // Chromium lets no page from file:// look inside a folder.
    return filesIn(entry).catch(() => {
      throw new Error(`This browser would not read the folder ${entry.name}. Open it, and drop its files.`);
    });
  });
  return (await Promise.all(found)).flat();
}

/** Props that make an element take dropped files and folders. It has `data-dropping` while some hover over it. */
export function useDrop(onFiles: (files: File[]) => void): object {
  const [isOver, setOver] = useState(false);
  const claim = (event: DragEvent, isOver: boolean): boolean => {
    if (!event.dataTransfer?.types.includes("Files")) return false;
    event.preventDefault();
    event.stopPropagation();
    setOver(isOver);
    return true;
  };
  return {
    "data-dropping": isOver || undefined,
    onDragOver: (event: DragEvent) => claim(event, true),
    onDragLeave: (event: DragEvent) => claim(event, false),
    onDrop: (event: DragEvent) =>
      claim(event, false) &&
      droppedFiles(event.dataTransfer as DataTransfer).then((files) => files.length && onFiles(files), toastError),
  };
}

interface DropZoneProps {
  multiple?: boolean;
  onFiles: (files: File[]) => void;
  children: ComponentChildren;
}

export function DropZone({ multiple = false, onFiles, children }: DropZoneProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <div class="drop-zone" {...useDrop(onFiles)}>
      <span class="clip">{children}</span>
      <input
        ref={input}
        type="file"
        hidden
        multiple={multiple}
        onChange={({ currentTarget }) => {
          if (currentTarget.files?.length) onFiles([...currentTarget.files]);
          // So that choosing the same file again, once mended, is a change.
          currentTarget.value = "";
        }}
      />
      <Button icon={Upload} onClick={() => input.current?.click()}>
        {multiple ? "Choose files" : "Choose file"}
      </Button>
    </div>
  );
}
