// The frame around every view: navigation, the theme, the database's menu and the shell.

import { useSignalEffect } from "@preact/signals";
import {
  CalendarClock,
  Clock,
  Columns2,
  Database,
  Download,
  GraduationCap,
  History,
  House,
  LayoutDashboard,
  type LucideIcon,
  Moon,
  SquareCode,
  SquareTerminal,
  Sun,
  SunMoon,
  Upload,
} from "lucide-preact";
import type { FunctionComponent, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { CompareView } from "./compare/compare-view.js";
import { DashboardsView } from "./dashboards/dashboards-view.js";
import { HistoryView } from "./history/history-view.js";
import { clockText } from "./schedules/clock.js";
import { SchedulesView } from "./schedules/schedules-view.js";
import { ShellPane } from "./shell/shell-pane.js";
import { StartView } from "./start/start-view.js";
import { SHARE_PREFIX, sharedSql } from "./studio/share.js";
import { Studio } from "./studio/studio.js";
import { Button, Notice } from "./ui/controls.js";
import { Confirm, useDialog } from "./ui/dialog.js";
import { chooseFiles, download } from "./ui/files.js";
import { Logo } from "./ui/logo.js";
import { Menu } from "./ui/menu.js";
import { remembered } from "./ui/remembered.js";
import { Splitter } from "./ui/splitter.js";
import { Toasts, toast, toastError } from "./ui/toasts.js";
import { useWorkspace, type ViewName, type Workspace } from "./workspace/workspace.js";

/** With these, the navigation has Labs and the start view a card for them. */
export interface Labs {
  readonly View: FunctionComponent;
  readonly StartCard: FunctionComponent;
}

const NAVIGATION: [ViewName, string, LucideIcon][] = [
  ["start", "Start", House],
  ["labs", "Labs", GraduationCap],
  ["query", "Query", SquareCode],
  ["compare", "Compare", Columns2],
  ["dashboards", "Dashboards", LayoutDashboard],
  ["schedules", "Schedules", CalendarClock],
  ["history", "History", History],
];

const THEMES = [
  { scheme: "light dark", label: "Follow the system", icon: SunMoon },
  { scheme: "light", label: "Light", icon: Sun },
  { scheme: "dark", label: "Dark", icon: Moon },
];

const theme = remembered("theme", "light dark");
theme.subscribe((scheme) => document.documentElement.style.setProperty("color-scheme", scheme));
const hasShell = remembered("shell-open", false);
const shellHeight = remembered("shell-height", 220);

const viewInAddress = () => NAVIGATION.find(([name]) => name === location.hash.split("/")[1])?.[0] ?? "start";

/** Keeps the view and the address in step. A view may put more after its name, as in `#/labs/2`. */
function useAddress(workspace: Workspace): void {
  useLayoutEffect(() => {
    function follow(): void {
      const { hash } = location;
      if (hash.startsWith(SHARE_PREFIX)) {
        history.replaceState(null, "", "#/query");
        workspace.tabs.openQuery({ title: "Shared query", sql: sharedSql(hash), isShared: true });
      }
      workspace.show(viewInAddress());
    }
    follow();
    addEventListener("hashchange", follow);
    const unsubscribe = workspace.view.subscribe((view) => {
      if (view !== viewInAddress()) history.pushState(null, "", `#/${view}`);
    });
    return () => {
      removeEventListener("hashchange", follow);
      unsubscribe();
    };
  }, [workspace]);
}

function DatabaseMenu(): VNode {
  const workspace = useWorkspace();
  const [dialog, show] = useDialog();
  async function restore(file: File): Promise<void> {
    await workspace.db.restore(file);
    await workspace.reload();
    toast(`Opened ${file.name}`);
  }
  const confirm = ([file]: File[]) =>
    file &&
    show((onClose) => (
      <Confirm title="Replace the database" action="Replace" onConfirm={() => restore(file)} onClose={onClose}>
        Every table, file, saved query and dashboard here will be replaced by those in <b>{file.name}</b>.
      </Confirm>
    ));
  const save = () => workspace.db.save().then((file) => download("database.tabquery", file), toastError);
  const items = [
    { label: "Download the database", icon: Download, action: save },
    { label: "Open a downloaded database", icon: Upload, action: () => chooseFiles(confirm, false) },
  ];
  return (
    <>
      <Menu icon={Database} label="Database" items={items} />
      {dialog}
    </>
  );
}

export function App({ labs }: { labs?: Labs }): VNode {
  const workspace = useWorkspace();
  useAddress(workspace);
  useSignalEffect(() => {
    const name = NAVIGATION.find(([name]) => name === workspace.view.value)?.[1];
    document.title = name === "Start" ? "Tabquery" : `${name} · Tabquery`;
  });
  const view = workspace.view.value;
  const clock = workspace.clock.value;
  const start = <StartView>{labs && <labs.StartCard />}</StartView>;
  const views: Record<ViewName, VNode> = {
    start,
    labs: labs ? <labs.View /> : start,
    query: <Studio />,
    compare: <CompareView comparison={workspace.comparison} heading={<h1>Compare</h1>} />,
    dashboards: <DashboardsView />,
    schedules: <SchedulesView />,
    history: <HistoryView />,
  };
  const toggleShell = () => {
    hasShell.value = !hasShell.value;
  };
  const themes = THEMES.map(({ scheme, ...item }) => ({
    ...item,
    action() {
      theme.value = scheme;
    },
  }));

  return (
    <>
      <header class="top">
        <Logo />
        <nav aria-label="Views">
          {NAVIGATION.filter(([name]) => name !== "labs" || labs).map(([name, label, Icon]) => (
            <a key={name} href={`#/${name}`} title={label} aria-current={name === view ? "page" : undefined}>
              <Icon />
              <span>{label}</span>
            </a>
          ))}
        </nav>
        <span class="push" />
        {clock?.isSet && (
          <a class="badge warn row simulated" href="#/schedules" title="The clock is simulated">
            <Clock />
            <span>{clockText(clock.now)}</span>
          </a>
        )}
        {view !== "labs" && (
          <Button kind="quiet" icon={SquareTerminal} aria-pressed={hasShell.value} onClick={toggleShell}>
            Shell
          </Button>
        )}
        <DatabaseMenu />
        <Menu
          icon={THEMES.find(({ scheme }) => scheme === theme.value)?.icon ?? SunMoon}
          label="Theme"
          items={themes}
        />
      </header>
      <main class="fill">
        {!workspace.storage && (
          <Notice kind="warning">
            Nothing here is being stored, so a reload loses it. Download the database from its menu to keep your work.
          </Notice>
        )}
        {views[view]}
        {hasShell.value && view !== "labs" && (
          <>
            <Splitter
              label="Height of the shell"
              pane="below"
              size={shellHeight}
              min={100}
              max={Math.max(innerHeight - 260, 220)}
            />
            <div class="shell-dock" style={{ height: `${shellHeight.value}px` }}>
              <ShellPane onClose={toggleShell} />
            </div>
          </>
        )}
      </main>
      <Toasts />
    </>
  );
}
