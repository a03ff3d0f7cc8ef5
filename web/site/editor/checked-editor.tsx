// The editor on a workspace: with suggestions, errors, the cost of the query and the advisor's findings.

import { CircleAlert, CircleCheck, Lightbulb } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Finding, Span } from "tabquery";
import { formatBytes, plural } from "../../shared/format.js";
import { Button } from "../ui/controls.js";
import { Prose } from "../ui/prose.js";
import type { QuerySettings } from "../workspace/history.js";
import { type Check, useCheck, useVocabulary } from "./check.js";
import { Editor, type EditorProps } from "./editor.js";

function Verdict({ check, limit, isSpent }: { check: Check; limit?: number; isSpent: boolean }): VNode | null {
  const { estimate, error } = check;
  if (isSpent) return <span class="muted clip">This has run. A second run would fail: {error?.message}</span>;
  if (error) {
    return (
      <>
        <CircleAlert class="bad" />
        <span class="bad clip" title={error.message}>
          {error.message}
        </span>
      </>
    );
  }
  if (!estimate) return null;
  const { totalBytesProcessed, totalBytesProcessedAccuracy, statementType } = estimate.stats;
  const bound = { UPPER_BOUND: "up to ", LOWER_BOUND: "at least ", PRECISE: "" }[
    totalBytesProcessedAccuracy ?? "PRECISE"
  ];
  return (
    <>
      <CircleCheck class="good" />
      <span class="clip">
        This {statementType === "SCRIPT" ? "script" : "query"} will process {bound}
        <b>{formatBytes(totalBytesProcessed)}</b> when run.
        {limit !== undefined && <span class="muted"> The limit is {formatBytes(limit)} billed.</span>}
      </span>
    </>
  );
}

interface AdviceProps {
  check: Check;
  onFix?: (sql: string) => void;
  onPoint: (spans: Span[] | undefined) => void;
}

function Advice({ check, onFix, onPoint }: AdviceProps): VNode {
  const item = ({ rule, title, message, span, bytesSaved, fix }: Finding) => (
    <li key={`${rule}${span.start}`} class="row" onPointerEnter={() => onPoint([span])}>
      <p>
        <b>{title}.</b> <Prose text={message} />{" "}
        {!!bytesSaved && <span class="badge good">Saves {formatBytes(bytesSaved)}</span>}{" "}
        {fix && !fix.sameResult && <span class="badge warn">The fix changes the result</span>}
      </p>
      {fix && onFix && (
        <Button disabled={check.isPending} onClick={() => onFix(fix.sql)}>
          {fix.title}
        </Button>
      )}
    </li>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <ul class="advice" aria-label="Advice" tabIndex={0} onPointerLeave={() => onPoint(undefined)}>
      {check.findings.map(item)}
    </ul>
  );
}

interface CheckedEditorProps extends Omit<EditorProps, "vocabulary" | "diagnostics"> {
  settings?: QuerySettings;
  /** Whether this very text has just succeeded. "Already Exists" is then its own doing, and no mistake. */
  hasRun?: boolean;
}

const NO_DIAGNOSTICS = [] as const;

export function CheckedEditor(props: CheckedEditorProps): VNode {
  const { settings, highlights, hasRun, ...editor } = props;
  const check = useCheck(editor.value, settings);
  const vocabulary = useVocabulary(settings?.defaultDataset);
  const [isAdviceOpen, setAdviceOpen] = useState(false);
  const [pointed, setPointed] = useState<Span[]>();
  const { findings } = check;
  const isSpent = !!hasRun && !!check.error;
  const showsAdvice = isAdviceOpen && findings.length > 0;
  return (
    <div class="fill">
      <Editor
        {...editor}
        vocabulary={vocabulary}
        diagnostics={isSpent ? NO_DIAGNOSTICS : check.diagnostics}
        highlights={(showsAdvice && pointed) || highlights}
      />
      <div class="editor-status row">
        <div class="row" role="status" aria-busy={check.isPending}>
          <Verdict check={check} isSpent={isSpent} limit={settings?.maximumBytesBilled} />
        </div>
        {findings.length > 0 && (
          <button
            type="button"
            class="advice-toggle row push"
            aria-expanded={isAdviceOpen}
            onClick={() => setAdviceOpen(!isAdviceOpen)}
          >
            <Lightbulb />
            {plural(findings.length, "suggestion")}
          </button>
        )}
      </div>
      {showsAdvice && <Advice check={check} onFix={editor.onChange} onPoint={setPointed} />}
    </div>
  );
}
