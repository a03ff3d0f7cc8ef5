// Suggestions for tables, columns, nested fields and functions. Half-typed SQL does not parse, so this goes by names.

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { Catalog, DatasetInfo, Field, FunctionInfo } from "tabquery";
import { datasetPath, findDataset, findTable, foldShards, isView } from "../../shared/catalog.js";
import { typeName } from "../../shared/format.js";
import { quoteName } from "../../shared/names.js";
import { Prose, tooltipOf } from "../ui/prose.js";
import { KEYWORDS, TYPES } from "./language.js";

export interface Vocabulary {
  readonly catalog: Catalog;
  readonly functions: readonly FunctionInfo[];
  readonly defaultDataset?: string;
}

const PATH = String.raw`(?:\x60[^\x60\n]+\x60|\w+)(?:\.(?:\x60[^\x60\n]+\x60|\w+))*`;
const SOURCE = new RegExp(
  String.raw`(?:\b(?:FROM|JOIN|UPDATE|INTO|MERGE|USING)\s+|,\s*)(?=(?:UNNEST\s*\(\s*)?(${PATH})(?:\s*\))?(?:\s+AS\b)?(?:\s+(\w+))?)`,
  "gi",
);
const BEFORE_TABLE = /\b(FROM|JOIN|UPDATE|INTO|MERGE|TABLE|VIEW|CLONE)\s+$/i;
const BEFORE_ALIAS = /\b(AS|WITH|(FROM|JOIN) +\S+) +$/i;

const named = (fields: readonly Field[], name: string) =>
  fields.find((field) => field.name.toLowerCase() === name.toLowerCase());

/** The tables and unnested arrays of a statement, each as a struct under its alias. */
function sourcesOf(statement: string, { catalog, defaultDataset }: Vocabulary): Field[] {
  const sources: Field[] = [];
  for (const [, quoted = "", alias] of statement.matchAll(SOURCE)) {
    const path = quoted.replaceAll("`", "");
    const array = resolve(sources, path.split("."));
    const fields = findTable(catalog, path, defaultDataset)?.schema ?? (array?.mode === "REPEATED" && array.fields);
    const name = alias && !KEYWORDS.has(alias.toUpperCase()) ? alias : (path.split(".").at(-1) ?? "");
    if (fields) sources.push({ name, type: "STRUCT", fields });
  }
  return sources;
}

function resolve(sources: readonly Field[], [first = "", ...rest]: string[]): Field | undefined {
  const columns = sources.flatMap(({ fields }) => fields ?? []);
  const start = named(sources, first) ?? named(columns, first);
  return rest.reduce<Field | undefined>((field, name) => named(field?.fields ?? [], name), start);
}

const ofFields = (fields: readonly Field[] = []): Completion[] =>
  fields.map((field) => ({
    label: field.name,
    apply: quoteName(field.name),
    type: "property",
    detail: typeName(field),
    info: field.description,
    boost: 3,
  }));

/** `qualifier` goes before each name. Inside backticks, nothing needs quoting. */
function ofTables(dataset: DatasetInfo | undefined, qualifier: string, isQuoted: boolean): Completion[] {
  return foldShards(dataset?.tables ?? []).flatMap(({ prefix, tables }) => {
    const names = tables.map((table) => [table.name, isView(table) ? "view" : "table"]);
    if (tables.length > 1) names.unshift([`${prefix}*`, `${tables.length} shards`]);
    return names.map(([name, detail]) => {
      const label = qualifier + name;
      return { label, apply: isQuoted ? label : quoteName(label), type: "class", detail };
    });
  });
}

export function documentation({ signatures, doc, examples }: FunctionInfo): HTMLElement {
  const example = examples.find(({ value }) => !value.startsWith("error"));
  return tooltipOf(
    <>
      <pre>{signatures.slice(0, 4).join("\n")}</pre>
      <p>
        <Prose text={doc} />
      </p>
      {example && (
        <pre class="muted">
          {example.sql} → {example.value}
        </pre>
      )}
    </>,
  );
}

function ofFunctions(functions: readonly FunctionInfo[], prefix: string): Completion[] {
  return functions
    .filter(({ kind }) => kind !== "operator")
    .flatMap((info) => [info.name, ...info.aliases].map((name) => ({ name, info })))
    .filter(({ name }) => name.startsWith(prefix))
    .map(({ name, info }) => ({ label: name.slice(prefix.length), type: "function", info: () => documentation(info) }));
}

const WORDS: Completion[] = [...KEYWORDS, ...TYPES].map((label) => ({ label, type: "keyword", boost: 1 }));

export function complete(context: CompletionContext, vocabulary: Vocabulary): CompletionResult | null {
  const { state, pos, explicit } = context;
  if (/comment|string|number/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
  const typed = context.matchBefore(/`[\w.-]*|[\w.]*/) ?? { from: pos, text: "" };
  if (!typed.text && !explicit) return null;
  const isQuoted = typed.text.startsWith("`");
  const qualifier = typed.text.replace("`", "").split(".");
  const from = pos - (qualifier.pop() ?? "").length;
  const found = (options: Completion[]): CompletionResult => ({ from, options, validFor: /^\w*$/ });

  const { catalog, functions, defaultDataset = "main" } = vocabulary;
  const before = state.sliceDoc(0, typed.from);
  const statement = `${before.split(";").at(-1)} ${state.sliceDoc(pos).split(";")[0]}`;
  const sources = sourcesOf(statement, vocabulary);
  if (qualifier.length) {
    const path = qualifier.join(".");
    const dataset = findDataset(catalog, path);
    return found([
      ...ofFields(resolve(sources, qualifier)?.fields),
      ...ofTables(dataset, "", isQuoted),
      ...(dataset?.routines ?? []).map(({ name, ddl }) => ({ label: name, type: "function", info: ddl })),
      ...catalog.datasets.filter(({ project }) => project === path).map(({ name }) => ({ label: name, type: "class" })),
      ...ofFunctions(functions, path.toUpperCase() === "SAFE" ? "" : `${path.toUpperCase()}.`),
    ]);
  }
  if (isQuoted || BEFORE_TABLE.test(before.slice(-40))) {
    const home = findDataset(catalog, defaultDataset);
    const prefix = (dataset: DatasetInfo) => (dataset === home ? "" : `${datasetPath(catalog, dataset)}.`);
    return found(catalog.datasets.flatMap((dataset) => ofTables(dataset, prefix(dataset), isQuoted)));
  }
  // Enter accepts a suggestion, so none is offered where a new name is likely being made up.
  if (!explicit && (typed.text.length < 2 || BEFORE_ALIAS.test(before.slice(-200)))) return null;
  return found([
    ...sources.flatMap(({ name, fields }) => [{ label: name, type: "class", boost: 2 }, ...ofFields(fields)]),
    ...ofFunctions(functions, ""),
    ...WORDS,
  ]);
}
