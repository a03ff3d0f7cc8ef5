// Looking things up in a catalog.

import type { Catalog, DatasetInfo, Field, RoutineInfo, TableInfo } from "tabquery";

export const EMPTY_CATALOG: Catalog = { defaultProject: "local", datasets: [] };

export const fullName = ({ project, dataset, name }: TableInfo): string => `${project}.${dataset}.${name}`;

/** A dataset's name as SQL would give it: with its project only if that is not the default. */
export const datasetPath = (catalog: Catalog, { project, name }: Pick<DatasetInfo, "project" | "name">): string =>
  project === catalog.defaultProject ? name : `${project}.${name}`;

export const tablePath = (catalog: Catalog, { project, dataset, name }: TableInfo): string =>
  `${datasetPath(catalog, { project, name: dataset })}.${name}`;

export const datasetPaths = (catalog: Catalog): string[] =>
  catalog.datasets.map((dataset) => datasetPath(catalog, dataset));

export const allTables = (catalog: Catalog): TableInfo[] => catalog.datasets.flatMap(({ tables }) => tables);

/** `path` is `[project.]dataset`. */
export function findDataset(catalog: Catalog, path: string): DatasetInfo | undefined {
  const [name, project = catalog.defaultProject] = path.split(".").reverse();
  return catalog.datasets.find((dataset) => dataset.name === name && dataset.project === project);
}

/** `path` is `[[project.]dataset.]table`. A wildcard finds its last match. */
export function findTable(catalog: Catalog, path: string, defaultDataset = "main"): TableInfo | undefined {
  const parts = path.split(".");
  const name = parts.pop() ?? "";
  const matches = (table: TableInfo) =>
    name.endsWith("*") ? table.name.startsWith(name.slice(0, -1)) : table.name === name;
  return findDataset(catalog, parts.join(".") || defaultDataset)?.tables.findLast(matches);
}

/** `path` is `[project.]dataset.routine`. */
export function findRoutine(catalog: Catalog, path: string): RoutineInfo | undefined {
  const at = path.lastIndexOf(".");
  return findDataset(catalog, path.slice(0, at))?.routines.find(({ name }) => name === path.slice(at + 1));
}

export const isView = ({ type }: TableInfo): boolean => type.endsWith("VIEW");

/** Whether it has rows of its own to count and preview. */
export const isStored = (table: TableInfo): boolean => !isView(table) && table.type !== "EXTERNAL";

/** The words after DROP. */
export function dropKind({ type }: TableInfo | RoutineInfo): string {
  if (type === "BASE TABLE" || type === "CLONE") return "TABLE";
  return type === "EXTERNAL" || type === "SNAPSHOT" ? `${type} TABLE` : type.replace("AGGREGATE ", "");
}

/** A field and every field inside it, each before its own. */
export function walkFields(schema: readonly Field[], parents: string[] = []): { field: Field; path: string[] }[] {
  return schema.flatMap((field) => {
    const path = [...parents, field.name];
    return [{ field, path }, ...walkFields(field.fields ?? [], path)];
  });
}

/** Tables in order, with date shards such as `events_20240131` gathered under their prefix, oldest first. */
export function foldShards(tables: readonly TableInfo[]): { prefix: string; tables: TableInfo[] }[] {
  const groups = new Map<string, { prefix: string; tables: TableInfo[] }>();
  for (const table of tables) {
    const prefix = isStored(table)
      ? /^(.+)\d{4}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$/.exec(table.name)?.[1]
      : undefined;
    const key = prefix ? `${prefix}*` : table.name;
    const group = groups.get(key) ?? { prefix: prefix ?? table.name, tables: [] };
    group.tables.push(table);
    groups.set(key, group);
  }
  return [...groups.values()];
}
