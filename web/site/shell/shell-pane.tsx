// A terminal for the bq commands.

import { Paperclip, Square, X } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { splitCommands } from "../../cli/words.js";
import { Button, ProgressBar } from "../ui/controls.js";
import { chooseFiles, useDrop } from "../ui/files.js";
import { useWorkspace, type Workspace } from "../workspace/workspace.js";
import { ShellSession } from "./session.js";

/** A session outlasts its pane, so closing the pane loses nothing and stops nothing. */
const sessions = new WeakMap<Workspace, ShellSession>();

export function ShellPane({ onClose }: { onClose?: () => void }): VNode {
  const workspace = useWorkspace();
  const session = sessions.get(workspace) ?? new ShellSession(workspace);
  sessions.set(workspace, session);
  const [text, setText] = useState("");
  /** How many commands back the text was recalled from. */
  const depth = useRef(0);
  const log = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const transcript = session.transcript.value;
  const question = session.question.value;
  const isBusy = !!session.stopper.value && !question;
  useLayoutEffect(() => input.current?.focus(), []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it follows the end of the transcript
  useLayoutEffect(() => log.current?.scrollTo(0, log.current.scrollHeight), [transcript]);

  function submit(): boolean {
    const commands = splitCommands(text);
    if (isBusy) return true;
    if (question) question.answer(/^y(es)?$/i.test(text.trim()));
    else if (!commands) return false;
    else if (commands.length) session.run(text.trim(), commands);
    setText("");
    depth.current = 0;
    return true;
  }

  function recall(by: number): boolean {
    const recalled = session.recalled.value;
    // Arrows move the cursor in text that is being written, and leave it alone.
    if (text && text !== recalled.at(-depth.current)) return false;
    depth.current = Math.max(0, Math.min(depth.current + by, recalled.length));
    setText(depth.current ? (recalled.at(-depth.current) ?? "") : "");
    return true;
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey, ctrlKey, isComposing } = event;
    if (key === "c" && ctrlKey) session.stop();
    const isHandled =
      key === "Enter"
        ? !shiftKey && !isComposing && submit()
        : (key === "ArrowUp" || key === "ArrowDown") && recall(key === "ArrowUp" ? 1 : -1);
    if (isHandled) event.preventDefault();
  }

  return (
    <section class="fill shell" aria-label="Shell" {...useDrop((files) => session.addFiles(files))}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div ref={log} class="scroll" role="log" aria-label="Shell output" tabIndex={0}>
        <pre class="remark muted">
          The bq commands mk, load, query, ls, show, head, cp, extract and rm work here. Type "bq help" to begin.
        </pre>
        {transcript.map(({ id, kind, text }) => (
          <pre key={id} class={{ typed: "typed", output: "", remark: "remark muted", error: "remark bad" }[kind]}>
            {text}
          </pre>
        ))}
      </div>
      <div class="prompt mono">
        <span role="status">{question?.text ?? "$"}</span>
        <textarea
          ref={input}
          aria-label="Command"
          placeholder={transcript.length ? "" : "bq ls"}
          rows={Math.min(text.split("\n").length, 6)}
          spellcheck={false}
          autocapitalize="off"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {isBusy && <ProgressBar label="Progress of the command" progress={session.progress.value} />}
        {isBusy && <Button icon={Square} label="Stop the command (Ctrl+C)" onClick={() => session.stop()} />}
        <Button
          icon={Paperclip}
          label="Let commands read local files"
          onClick={() => chooseFiles((files) => session.addFiles(files))}
        />
      </div>
      {onClose && <Button icon={X} label="Close the shell" onClick={onClose} />}
    </section>
  );
}
