// Forms that cover the page, or only the part of it that has `data-dialog-frame`.

import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../shared/format.js";
import { Button, Notice, Spinner } from "./controls.js";

export interface Closable {
  onClose: () => void;
}

interface DialogProps extends Closable {
  title: string;
  /** The main button's text. Without it the dialog only informs. */
  action?: string;
  isDangerous?: boolean;
  isWide?: boolean;
  /** If this rejects, the dialog stays open and shows why. Closing the dialog aborts `signal`. */
  onSubmit?: (signal: AbortSignal) => unknown;
  /** Shown beside the buttons while `onSubmit` is at work. */
  progress?: ComponentChildren;
  children: ComponentChildren;
}

export function Dialog(props: DialogProps): VNode {
  const { title, action, onSubmit, onClose } = props;
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const [closed] = useState(() => new AbortController());
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const close = () => dialog.current?.close();
  useLayoutEffect(() => {
    // What lies left of a frame, such as a lab's instructions, has to be read and copied from while the form is open.
    const left = dialog.current?.closest("[data-dialog-frame]")?.getBoundingClientRect().left ?? 0;
    dialog.current?.style.setProperty("--left", `${left}px`);
    dialog.current?.[left ? "show" : "showModal"]();
    dialog.current?.querySelector<HTMLElement>(".dialog-body :is(input, select, textarea):not([hidden])")?.focus();
    return () => closed.abort();
  }, [closed]);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    setError(undefined);
    try {
      await onSubmit?.(closed.signal);
      close();
    } catch (error) {
      setError(messageOf(error));
    }
    setBusy(false);
  }

  return (
    <dialog
      ref={dialog}
      class={props.isWide ? "dialog wide" : "dialog"}
      aria-labelledby={id}
      onClose={onClose}
      onKeyDown={({ key, defaultPrevented }) => key === "Escape" && !defaultPrevented && close()}
    >
      <form onSubmit={submit}>
        <div class="dialog-title">
          <h2 id={id}>{title}</h2>
          <Button icon={X} label="Close" onClick={close} />
        </div>
        <div class="dialog-body stack">{props.children}</div>
        {error && <Notice kind="error">{error}</Notice>}
        <div class="dialog-buttons row">
          {isBusy && (props.progress ?? <Spinner />)}
          <span class="push" />
          <Button onClick={close}>{action ? "Cancel" : "Done"}</Button>
          {action && (
            <Button type="submit" kind={props.isDangerous ? "danger" : "primary"}>
              {action}
            </Button>
          )}
        </div>
      </form>
    </dialog>
  );
}

interface ConfirmProps extends Closable {
  title: string;
  action: string;
  onConfirm: () => unknown;
  children: ComponentChildren;
}

export function Confirm({ onConfirm, children, ...rest }: ConfirmProps): VNode {
  return (
    <Dialog {...rest} isDangerous onSubmit={onConfirm}>
      <p>{children}</p>
    </Dialog>
  );
}

/** Gives the open dialog, for the caller to draw, and a function that opens one. */
export function useDialog(): [ComponentChildren, (draw: (onClose: () => void) => VNode) => void] {
  const [dialog, setDialog] = useState<VNode>();
  const open = (draw: (onClose: () => void) => VNode) => {
    // A dialog's close event comes late, and must not close the one that was opened after it.
    const drawn: VNode = draw(() => setDialog((current) => (current === drawn ? undefined : current)));
    drawn.key = Math.random();
    setDialog(drawn);
  };
  return [dialog, open];
}
