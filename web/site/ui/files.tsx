// Files into and out of the page.

import { Upload } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { Button } from "./controls.js";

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

/** Props that make an element take dropped files. It has `data-dropping` while some hover over it. */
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
    onDrop: (event: DragEvent) => claim(event, false) && onFiles([...(event.dataTransfer?.files ?? [])]),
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
