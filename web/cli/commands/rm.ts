import { dropKind, findRoutine } from "../../shared/catalog.js";
import { plural } from "../../shared/format.js";
import { isUri, quoteName } from "../../shared/names.js";
import { bqName, type Context, command } from "../context.js";
import { type FlagValues, toggle } from "../flags.js";

const FLAGS = {
  force: toggle("Do not ask, and do not fail if there is no such thing", "f"),
  recursive: toggle("Remove a dataset with everything in it", "r"),
  dataset: toggle("The name is a dataset's", "d"),
  table: toggle("The name is a table's or a view's", "t"),
  routine: toggle("The name is a function's or a procedure's"),
  transfer_config: toggle("The name is a scheduled query's"),
};

/** What the name stands for, and how to remove it. Undefined if there is no such thing. */
async function targetOf(
  context: Context,
  flags: FlagValues<typeof FLAGS>,
  name: string,
): Promise<[string, () => Promise<unknown>] | undefined> {
  const { db } = context;
  if (isUri(name)) {
    const uris = name.includes("*")
      ? await context.expand(name).catch(() => [])
      : (await db.files.list(name)).map(({ uri }) => uri).filter((uri) => uri === name);
    return uris.length
      ? [`${plural(uris.length, "file")} at ${name}`, () => Promise.all(uris.map((uri) => db.files.remove(uri)))]
      : undefined;
  }
  if (flags.transfer_config) {
    const exists = (await db.schedules.list()).some((schedule) => schedule.name === name);
    return exists ? [`scheduled query '${name}'`, () => db.schedules.remove(name)] : undefined;
  }
  const drop = (kind: string, path: string, ending = ""): [string, () => Promise<unknown>] => [
    `${kind.replace("SCHEMA", "dataset").toLowerCase()} '${bqName(path)}'`,
    () => context.query(`DROP ${kind} ${quoteName(path)}${ending}`),
  ];
  const path = context.tablePath(name);
  if (flags.routine) {
    const routine = findRoutine(context.catalog, path);
    return routine && drop(dropKind(routine), path);
  }
  const { dataset, table } = context.find(name, flags.dataset ? "dataset" : flags.table ? "table" : undefined);
  if (!dataset) return table && drop(dropKind(table), path);
  if (dataset.tables.length + dataset.routines.length && !flags.recursive)
    throw new Error(`Dataset '${name}' is not empty. Pass -r to remove it with its contents.`);
  return drop("SCHEMA", context.datasetPath(name), " CASCADE");
}

export const rm = command({
  summary: "Remove a dataset, a table, a view, a routine or files of the file store",
  operands: "NAME",
  example: "rm -r -f shop",
  flags: FLAGS,
  async run(context, flags, [name = ""]) {
    const [what, remove] = (await targetOf(context, flags, name)) ?? [];
    if (!remove && flags.force) return;
    if (!remove) throw new Error(`Not found: ${name}`);
    if (!flags.force && !(await context.host.confirm(`Remove ${what}?`)))
      throw new Error("Nothing was removed. Pass -f to remove without being asked.");
    await remove();
    context.remark(`Removed ${what}.`);
  },
});
