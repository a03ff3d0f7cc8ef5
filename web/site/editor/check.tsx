// What the engine says about SQL while it is being typed.

import type { Diagnostic } from "@codemirror/lint";
import { useMemo } from "preact/hooks";
import type { Database, Finding, FunctionInfo, QueryResult, TabqueryError } from "tabquery";
import { useAsync } from "../ui/hooks.js";
import { Prose, tooltipOf } from "../ui/prose.js";
import type { QuerySettings } from "../workspace/history.js";
import { useWorkspace } from "../workspace/workspace.js";
import type { Vocabulary } from "./completion.js";

const TYPING_PAUSE_MS = 250;

export interface Check {
  /** The dry run, if the SQL is valid. */
  readonly estimate?: QueryResult;
  readonly error?: TabqueryError;
  readonly findings: readonly Finding[];
  /** Whether the above are about an earlier text. */
  readonly isPending: boolean;
  readonly diagnostics?: readonly Diagnostic[];
}

function diagnosticsOf(sql: string, error: TabqueryError | undefined, findings: readonly Finding[]): Diagnostic[] {
  if (error?.span) {
    // "Unexpected end" points past the text, where there is nothing to underline.
    const from = Math.min(error.span.start, Math.max(sql.trimEnd().length - 1, 0));
    return [
      { from, to: Math.min(Math.max(error.span.end, from + 1), sql.length), severity: "error", message: error.message },
    ];
  }
  return findings.map(({ span, title, message, fix }) => ({
    from: span.start,
    to: span.end,
    severity: "warning",
    message: `${title}. ${message}`,
    renderMessage: () =>
      tooltipOf(
        <>
          <b>{title}</b>
          <p>
            <Prose text={message} />
          </p>
        </>,
      ),
    actions: fix && [
      {
        name: fix.sameResult ? fix.title : `${fix.title} (changes the result)`,
        apply(view) {
          // The fix is a whole text, so it would undo whatever has been typed since.
          if (view.state.doc.toString() === sql)
            view.dispatch({ changes: { from: 0, to: sql.length, insert: fix.sql } });
        },
      },
    ],
  }));
}

export function useCheck(sql: string, { defaultDataset }: QuerySettings = {}): Check {
  const { db, revision } = useWorkspace();
  const inputs = [db, sql, defaultDataset, revision.value];
  const { value, error, isPending } = useAsync(
    async (signal) => {
      if (!sql.trim()) return undefined;
      const estimate = await db.query(sql, { defaultDataset, signal, dryRun: true });
      // Advice is a help, and its absence no error in the query.
      return { estimate, findings: await db.advise(sql, { defaultDataset, signal }).catch(() => []) };
    },
    inputs,
    TYPING_PAUSE_MS,
  );
  return useMemo(() => {
    const check = {
      estimate: value?.estimate,
      findings: value?.findings ?? [],
      error: error as TabqueryError,
      isPending,
    };
    return isPending ? check : { ...check, diagnostics: diagnosticsOf(sql, check.error, check.findings) };
  }, [sql, value, error, isPending]);
}

/** The same for every database, and so asked for once. */
let builtIn: Promise<readonly FunctionInfo[]> | undefined;

function functionsOf(db: Database): Promise<readonly FunctionInfo[]> {
  builtIn ??= db.functions();
  return builtIn;
}

export function useVocabulary(defaultDataset?: string): Vocabulary {
  const { db, catalog } = useWorkspace();
  return { catalog: catalog.value, functions: useAsync(() => functionsOf(db), [db]).value ?? [], defaultDataset };
}
