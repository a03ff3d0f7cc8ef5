// The views that work on a database, in the console and in a lab alike.

import { CalendarClock, Columns2, History, LayoutDashboard, type LucideIcon, SquareCode } from "lucide-preact";
import type { VNode } from "preact";
import { CompareView } from "./compare/compare-view.js";
import { DashboardsView } from "./dashboards/dashboards-view.js";
import { HistoryView } from "./history/history-view.js";
import { SchedulesView } from "./schedules/schedules-view.js";
import { Studio } from "./studio/studio.js";
import { useWorkspace, type ViewName } from "./workspace/workspace.js";

export const WORK_VIEWS: [ViewName, string, LucideIcon][] = [
  ["query", "Query", SquareCode],
  ["compare", "Compare", Columns2],
  ["dashboards", "Dashboards", LayoutDashboard],
  ["schedules", "Schedules", CalendarClock],
  ["history", "History", History],
];

export function WorkView({ name }: { name: ViewName }): VNode {
  const { comparison } = useWorkspace();
  if (name === "compare") return <CompareView comparison={comparison} heading={<h1>Compare</h1>} />;
  if (name === "dashboards") return <DashboardsView />;
  if (name === "schedules") return <SchedulesView />;
  return name === "history" ? <HistoryView /> : <Studio />;
}
