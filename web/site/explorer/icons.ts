import {
  Camera,
  Eye,
  File,
  FileSymlink,
  Folder,
  type LucideIcon,
  SquareCode,
  SquareFunction,
  Table2,
} from "lucide-preact";
import type { TableType } from "tabquery";
import type { Tab } from "../workspace/open-tabs.js";

export const TAB_ICONS: Record<Tab["kind"], LucideIcon> = {
  query: SquareCode,
  dataset: Folder,
  table: Table2,
  routine: SquareFunction,
  file: File,
};

export const TABLE_KINDS: Record<TableType, { icon: LucideIcon; name: string }> = {
  "BASE TABLE": { icon: Table2, name: "Table" },
  CLONE: { icon: Table2, name: "Clone" },
  VIEW: { icon: Eye, name: "View" },
  "MATERIALIZED VIEW": { icon: Eye, name: "Materialized view" },
  EXTERNAL: { icon: FileSymlink, name: "External table" },
  SNAPSHOT: { icon: Camera, name: "Snapshot" },
};
