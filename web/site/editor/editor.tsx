// The SQL editor. It knows no database: what it suggests and underlines comes in as props.

import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, type Extension, Prec, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  drawSelection,
  EditorView,
  hoverTooltip,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Span } from "tabquery";
import { complete, documentation, type Vocabulary } from "./completion.js";
import { googleSql } from "./language.js";

export interface EditorProps {
  label: string;
  value: string;
  /** Without it, the text cannot be edited. */
  onChange?: (sql: string) => void;
  /** For Ctrl/Cmd+Enter. */
  onRun?: () => void;
  onSelect?: (selection: Span) => void;
  placeholder?: string;
  vocabulary?: Vocabulary;
  /** For `value` as it now is. While this is undefined, the previous ones stay and move with the text. */
  diagnostics?: readonly Diagnostic[];
  /** Text to light up and scroll to. */
  highlights?: readonly Span[];
  autofocus?: boolean;
  /** Keeps the cursor and the undo history between one showing and the next. */
  memory?: { state?: EditorState };
}

const fromProps = Annotation.define<true>();
const setHighlights = StateEffect.define<DecorationSet>();
const lit = Decoration.mark({ class: "lit" });
const highlighting = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, docChanged }) =>
    effects.find((effect) => effect.is(setHighlights))?.value ?? (docChanged ? Decoration.none : marks),
  provide: (field) => EditorView.decorations.from(field),
});

/** When the suggestion is what has been typed already, Enter starts a new line. */
function passOverTypedSuggestion(view: EditorView): boolean {
  const { head } = view.state.selection.main;
  const label = selectedCompletion(view.state)?.label.toLowerCase() ?? "";
  if (view.state.sliceDoc(Math.max(head - label.length, 0), head).toLowerCase() === label) closeCompletion(view);
  return false;
}

function extensionsFor(props: { current: EditorProps }): Extension[] {
  const { label, onChange } = props.current;
  const run = () => {
    props.current.onRun?.();
    return true;
  };
  const functionHelp = hoverTooltip(({ state }, at) => {
    const word = state.wordAt(at);
    const call = word && state.sliceDoc(word.from, word.to + 1).toUpperCase();
    const info = props.current.vocabulary?.functions.find(({ name }) => `${name}(` === call);
    return word && info ? { pos: word.from, end: word.to, create: () => ({ dom: documentation(info) }) } : null;
  });
  return [
    lineNumbers(),
    EditorView.lineWrapping,
    history(),
    drawSelection(),
    bracketMatching(),
    closeBrackets(),
    googleSql,
    highlighting,
    functionHelp,
    placeholder(props.current.placeholder ?? ""),
    EditorState.readOnly.of(!onChange),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    Prec.highest(keymap.of([{ key: "Enter", run: passOverTypedSuggestion }])),
    autocompletion({
      override: [(context) => (props.current.vocabulary ? complete(context, props.current.vocabulary) : null)],
    }),
    // Tab accepts a suggestion, and otherwise leaves the editor as it leaves any field.
    keymap.of([
      { key: "Mod-Enter", run },
      { key: "Ctrl-Enter", run },
      { key: "Tab", run: acceptCompletion },
    ]),
    keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
    EditorView.updateListener.of(({ state, docChanged, selectionSet, transactions }) => {
      const isTyped = docChanged && !transactions.some((change) => change.annotation(fromProps));
      if (isTyped) props.current.onChange?.(state.doc.toString());
      const { from, to } = state.selection.main;
      if (selectionSet || docChanged) props.current.onSelect?.({ start: from, end: to });
    }),
  ];
}

export function Editor(props: EditorProps): VNode {
  const { value, diagnostics, highlights } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const { value, memory, autofocus } = latest.current;
    const extensions = extensionsFor(latest);
    const state =
      memory?.state?.update({ effects: StateEffect.reconfigure.of(extensions) }).state ??
      EditorState.create({ doc: value, extensions });
    const created = new EditorView({ state, parent: parent.current ?? undefined });
    view.current = created;
    if (autofocus) created.focus();
    latest.current.onSelect?.({ start: state.selection.main.from, end: state.selection.main.to });
    return () => {
      if (memory) memory.state = created.state;
      created.destroy();
    };
  }, []);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === value) return;
    view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: value }, annotations: fromProps.of(true) });
  }, [value]);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || !diagnostics) return;
    view.current?.dispatch(
      setDiagnostics(
        state,
        diagnostics.filter(({ to }) => to <= state.doc.length),
      ),
    );
  }, [diagnostics]);

  useLayoutEffect(() => {
    const length = view.current?.state.doc.length ?? 0;
    const spans = (highlights ?? []).filter(({ start, end }) => start < end && end <= length);
    const marks = Decoration.set(
      spans.map(({ start, end }) => lit.range(start, end)),
      true,
    );
    const scroll = spans[0] ? [EditorView.scrollIntoView(spans[0].start, { y: "nearest", yMargin: 24 })] : [];
    view.current?.dispatch({ effects: [setHighlights.of(marks), ...scroll] });
  }, [highlights]);

  return <div ref={parent} class="editor" />;
}
