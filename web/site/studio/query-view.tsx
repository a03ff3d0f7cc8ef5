// One query tab: its toolbar, its editor and its results.

import {
  CalendarClock,
  ChevronsDownUp,
  ChevronsUpDown,
  Columns2,
  Link,
  Play,
  Save,
  Settings2,
  Square,
} from "lucide-preact";
import type { FunctionComponent, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Span } from "tabquery";
import { CheckedEditor } from "../editor/checked-editor.js";
import { ResultPane } from "../results/result-pane.js";
import { ScheduleDialog } from "../schedules/schedule-dialog.js";
import { Button, Notice } from "../ui/controls.js";
import { type Closable, useDialog } from "../ui/dialog.js";
import { RUN_KEYS } from "../ui/keys.js";
import { Menu } from "../ui/menu.js";
import { remembered } from "../ui/remembered.js";
import { Splitter } from "../ui/splitter.js";
import type { QueryTab } from "../workspace/open-tabs.js";
import { useWorkspace } from "../workspace/workspace.js";
import { DeleteQueryDialog, SaveQueryDialog, SaveViewDialog, ShareDialog } from "./save-dialogs.js";
import { describeSettings, SettingsDialog } from "./settings.js";

/** 0 until the splitter is moved. */
const editorHeight = remembered("editor-height", 0);
const USUAL_HEIGHT = 250;

/** A short query leaves the rest of the editor's room to its results and plan, which a small screen needs. */
function heightToFit(sql: string): number {
  const lines = sql.split("\n", 12).reduce((sum, line) => sum + Math.ceil((line.length + 1) / 70), 0);
  return Math.min(90 + 20 * lines, USUAL_HEIGHT);
}

export function QueryView({ tab }: { tab: QueryTab }): VNode {
  const workspace = useWorkspace();
  const { tabs, comparison } = workspace;
  const { id, title, sql, settings } = tab;
  const [dialog, show] = useDialog();
  const [selection, setSelection] = useState<Span>({ start: 0, end: 0 });
  const [pointed, setPointed] = useState<readonly Span[]>([]);
  const [isEditorHidden, setEditorHidden] = useState(false);
  const run = tabs.runs.value[id];
  const fault = run?.outcome.value?.error?.span;
  const selected = sql.slice(selection.start, selection.end);
  const isPartial = !!selected.trim() && selected.trim() !== sql.trim();
  const isSaved = workspace.savedQueries.all.value.some((saved) => saved.id === tab.savedId);
  const isEmpty = !sql.trim();
  const height = editorHeight.value || (run ? heightToFit(sql) : USUAL_HEIGHT);
  const { memories } = tabs;
  if (!memories.has(id)) memories.set(id, {});

  function start(): void {
    if (isEmpty || run?.isRunning) return;
    tabs.update(id, { isShared: false });
    tabs.setRun(id, isPartial ? workspace.run(selected, settings, selection.start) : workspace.run(sql, settings));
  }

  /** The plan's spans are in the text that ran, so they hold only while that text is still in its place. */
  const highlights = useMemo(() => {
    if (!run || !sql.startsWith(run.sql, run.offset)) return [];
    return (pointed.length || !fault ? pointed : [fault]).map(({ start, end }) => ({
      start: start + run.offset,
      end: end + run.offset,
    }));
  }, [pointed, fault, run, sql]);

  const opener = (Dialog: FunctionComponent<Closable & { tab: QueryTab }>) => () =>
    show((onClose) => <Dialog tab={tab} onClose={onClose} />);
  const openSettings = () =>
    show((onClose) => (
      <SettingsDialog settings={settings} onSave={(settings) => tabs.update(id, { settings })} onClose={onClose} />
    ));
  const compareAs = (letter: "A" | "B") => ({
    label: `As query ${letter}`,
    action() {
      comparison.choose({ [letter]: { title, sql, settings } });
      workspace.show("compare");
    },
  });

  /** The editor handles the keys itself. This serves the toolbar and the results. */
  function onKeyDown({ key, ctrlKey, metaKey, defaultPrevented }: KeyboardEvent): void {
    if (key === "Enter" && (ctrlKey || metaKey) && !defaultPrevented && !dialog) start();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a shortcut for the controls inside it
    <div class="fill" onKeyDown={onKeyDown}>
      <div class="toolbar query-tools">
        {run?.isRunning ? (
          <Button icon={Square} onClick={() => run.stop()}>
            Stop
          </Button>
        ) : (
          <Button kind="primary" icon={Play} title={RUN_KEYS} disabled={isEmpty} onClick={start}>
            {isPartial ? "Run selection" : "Run"}
          </Button>
        )}
        <Menu
          icon={Save}
          items={[
            { label: "Save query", action: opener(SaveQueryDialog) },
            { label: "Save as view", action: opener(SaveViewDialog) },
            isSaved && { label: "Delete saved query", action: opener(DeleteQueryDialog) },
          ]}
        >
          Save
        </Menu>
        <Button kind="quiet" icon={Link} disabled={isEmpty} onClick={opener(ShareDialog)}>
          Share
        </Button>
        <Button
          kind="quiet"
          icon={CalendarClock}
          disabled={isEmpty}
          onClick={() =>
            show((onClose) => (
              <ScheduleDialog
                draft={{ query: sql, destination: settings.destination, defaultDataset: settings.defaultDataset }}
                onClose={onClose}
              />
            ))
          }
        >
          Schedule
        </Button>
        <Menu icon={Columns2} items={[compareAs("A"), compareAs("B")]}>
          Compare
        </Menu>
        <Button kind="quiet" icon={Settings2} onClick={openSettings}>
          Settings
        </Button>
        {describeSettings(settings).map((text) => (
          <span key={text} class="badge warn clip setting" title={text}>
            {text}
          </span>
        ))}
      </div>
      {tab.isShared && (
        <Notice>This query came from a link, and has not been run. Read it first: it can change your tables.</Notice>
      )}
      <div class="query-editor" hidden={isEditorHidden} style={{ height: `${height}px` }}>
        <CheckedEditor
          label="SQL"
          placeholder={`Write GoogleSQL here. ${RUN_KEYS} runs it, and Ctrl+Space suggests names.`}
          value={sql}
          settings={settings}
          highlights={highlights}
          hasRun={
            run?.sql === sql && !!run.outcome.value?.result && run.outcome.value.result.stats.statementType !== "SELECT"
          }
          memory={memories.get(id)}
          autofocus={isEmpty}
          onChange={(sql) => tabs.update(id, { sql })}
          onSelect={setSelection}
          onRun={start}
        />
      </div>
      {!isEditorHidden && (
        <Splitter
          label="Height of the editor"
          pane="above"
          size={editorHeight}
          shown={height}
          min={80}
          max={Math.max(innerHeight - 240, USUAL_HEIGHT)}
        />
      )}
      <ResultPane
        run={run}
        onPoint={setPointed}
        aside={
          <Button
            icon={isEditorHidden ? ChevronsDownUp : ChevronsUpDown}
            label={isEditorHidden ? "Show the editor" : "Enlarge the results"}
            onClick={() => setEditorHidden(!isEditorHidden)}
          />
        }
      />
      {dialog}
    </div>
  );
}
