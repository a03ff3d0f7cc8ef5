// Short messages about work that has no place of its own on the screen.

import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import type { VNode } from "preact";
import { messageOf } from "../../shared/format.js";
import { Button, Notice } from "./controls.js";

const SHOWN_MS = 4000;

const current = signal<{ kind: "success" | "error"; text: string } | undefined>(undefined);
const dismiss = () => {
  current.value = undefined;
};

export function toast(text: string): void {
  const shown = { kind: "success", text } as const;
  current.value = shown;
  setTimeout(() => current.value === shown && dismiss(), SHOWN_MS);
}

/** An error stays until it is dismissed. */
export function toastError(error: unknown): void {
  current.value = { kind: "error", text: messageOf(error) };
}

export function Toasts(): VNode {
  return (
    <div class="toasts" aria-live="polite">
      {current.value && (
        <Notice kind={current.value.kind}>
          <span class="row">
            {current.value.text}
            <Button icon={X} label="Dismiss" onClick={dismiss} />
          </span>
        </Notice>
      )}
    </div>
  );
}
