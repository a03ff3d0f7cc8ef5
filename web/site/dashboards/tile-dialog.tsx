// Builds one tile, with its picture beside the form.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a rule is known only by its position

import { Plus, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { allTables, tablePath } from "../../shared/catalog.js";
import { quoteName } from "../../shared/names.js";
import { useVocabulary } from "../editor/check.js";
import { Editor } from "../editor/editor.js";
import { AxesFields } from "../results/chart.js";
import { chartColumns, suggestChart } from "../results/chart-spec.js";
import { Button } from "../ui/controls.js";
import { type Closable, Dialog } from "../ui/dialog.js";
import { SelectField, TextField } from "../ui/fields.js";
import { newId } from "../workspace/documents.js";
import { useWorkspace } from "../workspace/workspace.js";
import { type Rule, TESTS, type Tile } from "./model.js";
import { TilePicture, useTileData } from "./tile.js";

const TYPING_PAUSE_MS = 400;

interface RulesProps {
  rules: readonly Rule[];
  columns: string[];
  onChange: (rules: readonly Rule[]) => void;
}

function RuleFields({ rules, columns, onChange }: RulesProps): VNode {
  const add = () => onChange([...rules, { column: columns.at(-1) ?? "", test: ">", value: "0", tone: "bad" }]);
  return (
    <>
      {rules.map((rule, at) => {
        const change = (changes: Partial<Rule>) => onChange(rules.with(at, { ...rule, ...changes }));
        return (
          <div key={at} class="rule-fields">
            <SelectField
              label="When"
              options={[...new Set([...columns, rule.column])]}
              value={rule.column}
              onChange={(column) => change({ column })}
            />
            <SelectField
              label="Is"
              options={Object.keys(TESTS) as Rule["test"][]}
              value={rule.test}
              onChange={(test) => change({ test })}
            />
            <TextField label="Value" value={rule.value} onChange={(value) => change({ value })} />
            <SelectField<Rule["tone"]>
              label="Mark"
              options={[
                ["bad", "Red"],
                ["warn", "Amber"],
                ["good", "Green"],
              ]}
              value={rule.tone}
              onChange={(tone) => change({ tone })}
            />
            <Button icon={X} label="Remove rule" onClick={() => onChange(rules.toSpliced(at, 1))} />
          </div>
        );
      })}
      <div>
        <Button icon={Plus} disabled={!columns.length} onClick={add}>
          Add formatting rule
        </Button>
      </div>
    </>
  );
}

export function TileDialog(props: Closable & { tile?: Tile; onSave: (tile: Tile) => Promise<void> }): VNode {
  const catalog = useWorkspace().catalog.value;
  const [draft, setDraft] = useState<Tile>(
    props.tile ?? { id: newId(), title: "", kind: "table", sql: "", x: "", y: "", width: 2, rules: [] },
  );
  const change = (changes: Partial<Tile>) => setDraft((old) => ({ ...old, ...changes }));
  const data = useTileData(draft.sql, TYPING_PAUSE_MS);
  const schema = data.value?.schema ?? [];
  const { all } = chartColumns(schema);
  const suggested = suggestChart(schema);
  const kept = (name: string | undefined) => (name && all.includes(name) ? name : undefined);
  const tile = data.value
    ? {
        ...draft,
        x: kept(draft.x) ?? suggested.x,
        y: kept(draft.y) ?? suggested.y,
        series: kept(draft.series ?? suggested.series) ?? "",
      }
    : draft;
  const selectAll = (path: string) => `SELECT * FROM ${quoteName(path)}`;
  const sources = allTables(catalog).map((table) => tablePath(catalog, table));

  async function save(): Promise<void> {
    if (!tile.sql.trim()) throw new Error("Choose a table or view, or write a query.");
    if (data.isPending) throw new Error("The query is still running. Save the tile when its preview shows.");
    if (data.error) throw data.error;
    await props.onSave(tile);
  }

  return (
    <Dialog
      title={props.tile ? "Edit tile" : "Add tile"}
      action="Save tile"
      isWide
      onSubmit={save}
      onClose={props.onClose}
    >
      <div class="columns halves">
        <div class="stack">
          <div class="columns">
            <TextField label="Title" required value={tile.title} onChange={(title) => change({ title })} />
            <SelectField
              label="Source"
              options={[["", "The query below"], ...sources]}
              value={sources.find((path) => selectAll(path) === tile.sql) ?? ""}
              onChange={(path) => path && change({ sql: selectAll(path) })}
            />
          </div>
          <div class="card tile-editor">
            <Editor
              label="SQL of the tile"
              placeholder="SELECT …"
              vocabulary={useVocabulary()}
              value={tile.sql}
              onChange={(sql) => change({ sql })}
            />
          </div>
          <div class="columns">
            <SelectField<Tile["kind"]>
              label="Show as"
              options={[
                ["table", "Table"],
                ["bar", "Bar chart"],
                ["line", "Line chart"],
                ["number", "Number"],
              ]}
              value={tile.kind}
              onChange={(kind) => change({ kind, width: kind === "number" ? 1 : Math.max(tile.width, 2) })}
            />
            <SelectField
              label="Width"
              options={[
                ["1", "Quarter"],
                ["2", "Half"],
                ["3", "Three quarters"],
                ["4", "Full"],
              ]}
              value={String(tile.width)}
              onChange={(width) => change({ width: Number(width) })}
            />
            {tile.kind === "number" && (
              <SelectField label="Column" options={all} value={tile.y} onChange={(y) => change({ y })} />
            )}
            {(tile.kind === "bar" || tile.kind === "line") && (
              <AxesFields
                schema={schema}
                spec={{ ...tile, kind: tile.kind }}
                onChange={({ kind: _, ...axes }) => change(axes)}
              />
            )}
          </div>
          {tile.kind !== "line" && (
            <RuleFields
              rules={tile.rules}
              columns={tile.kind === "bar" ? [tile.y] : all}
              onChange={(rules) => change({ rules })}
            />
          )}
        </div>
        <div class="card fill dialog-editor" aria-busy={data.isPending}>
          <TilePicture tile={tile} data={data} />
        </div>
      </div>
    </Dialog>
  );
}
