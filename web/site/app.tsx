// The frame around every view: navigation, the theme, the database's menu and the shell.

import { useSignalEffect } from "@preact/signals";
import {
  Clock,
  Database,
  Download,
  GraduationCap,
  House,
  type LucideIcon,
  Moon,
  SquareTerminal,
  Sun,
  SunMoon,
  Upload,
} from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { LabsCard, LabsView } from "./labs/labs-view.js";
import { UpdateOffer } from "./offline/update.js";
import { clockText } from "./schedules/clock.js";
import { ShellDock } from "./shell/shell-dock.js";
import { StartView } from "./start/start-view.js";
import { SHARE_PREFIX, sharedSql } from "./studio/share.js";
import { Button, Notice } from "./ui/controls.js";
import { Confirm, useDialog } from "./ui/dialog.js";
import { chooseFiles, download } from "./ui/files.js";
import { Logo } from "./ui/logo.js";
import { Menu } from "./ui/menu.js";
import { remembered } from "./ui/remembered.js";
import { Toasts, toast, toastError } from "./ui/toasts.js";
import { WORK_VIEWS, WorkView } from "./views.js";
import { useWorkspace, type ViewName, type Workspace } from "./workspace/workspace.js";

const NAVIGATION: [ViewName, string, LucideIcon][] = [
  ["start", "Start", House],
  ["labs", "Labs", GraduationCap],
  ...WORK_VIEWS,
];

const THEMES = [
  { scheme: "light dark", label: "Follow the system", icon: SunMoon },
  { scheme: "light", label: "Light", icon: Sun },
  { scheme: "dark", label: "Dark", icon: Moon },
];

const theme = remembered("theme", "light dark");
theme.subscribe((scheme) => document.documentElement.style.setProperty("color-scheme", scheme));
const hasShell = remembered("shell-open", false);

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

export function App(): VNode {
  const workspace = useWorkspace();
  useAddress(workspace);
  useSignalEffect(() => {
    const name = NAVIGATION.find(([name]) => name === workspace.view.value)?.[1];
    document.title = name === "Start" ? "Tabquery" : `${name} · Tabquery`;
  });
  const view = workspace.view.value;
  const clock = workspace.clock.value;
  const pages: Partial<Record<ViewName, VNode>> = {
    start: (
      <StartView>
        <LabsCard />
      </StartView>
    ),
    labs: <LabsView />,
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
          {NAVIGATION.map(([name, label, Icon]) => (
            <a key={name} href={`#/${name}`} title={label} aria-current={name === view ? "page" : undefined}>
              <Icon />
              <span>{label}</span>
            </a>
          ))}
        </nav>
        <span class="push" />
        {clock?.isSet && view !== "labs" && (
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
        {view !== "labs" && <DatabaseMenu />}
        <Menu
          icon={THEMES.find(({ scheme }) => scheme === theme.value)?.icon ?? SunMoon}
          label="Theme"
          items={themes}
        />
      </header>
      <main class="fill">
        {!workspace.storage && (
          <Notice kind="warning">
            Nothing here is being stored, so a reload loses it.{" "}
            {view === "labs"
              ? "Labs run in memory: to keep your progress, press Export my work in the list of labs."
              : "Download the database from its menu to keep your work."}
          </Notice>
        )}
        <UpdateOffer isStored={!!workspace.storage} />
        {pages[view] ?? <WorkView name={view} />}
        {hasShell.value && view !== "labs" && <ShellDock onClose={toggleShell} />}
      </main>
      <Toasts />
    </>
  );
}
