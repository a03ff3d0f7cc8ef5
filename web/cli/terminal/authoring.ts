// `tabquery lab check` and `tabquery lab bake`, for an instructor's own labs.

import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { open } from "tabquery";
import { BAKED_TYPE, ensureSmall, isLitter, pack, unpack } from "../../labs/archive.js";
import { type LabFiles, readLab } from "../../labs/format.js";
import { rehearse } from "../../labs/rehearsal.js";
import { toBase64 } from "../../shared/base64.js";
import { plural } from "../../shared/format.js";
import { UsageError } from "../host.js";

/** Links are not followed, so that a lab from someone else cannot carry off another file of this machine. */
async function filesAt(path: string): Promise<LabFiles> {
  if ((await stat(path)).isFile()) {
    if (!path.endsWith(".zip")) throw new UsageError(`${path} is neither a lab's folder nor a zip of one`);
    return unpack(await readFile(path));
  }
  const files: Record<string, Uint8Array<ArrayBuffer>> = {};
  let total = 0;
  async function gather(folder: string): Promise<void> {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const place = join(folder, entry.name);
      if (isLitter(entry.name)) continue;
      if (entry.isDirectory()) await gather(place);
      if (!entry.isFile()) continue;
      total += (await stat(place)).size;
      ensureSmall(total);
      files[relative(path, place).replaceAll(sep, "/")] = new Uint8Array(await readFile(place));
    }
  }
  await gather(path);
  return files;
}

/** A lab's text must not be able to drive the terminal. */
const print = (line: string) => console.log(line.replace(/\p{Cc}/gu, " "));

/** Rejects if any step of any lab has a fault. */
export async function checkLabs(paths: readonly string[]): Promise<LabFiles[]> {
  if (!paths.length) throw new UsageError("FOLDER is missing");
  const all = await Promise.all(paths.map(filesAt));
  let faulty = 0;
  for (const lab of all.map(readLab)) {
    print(lab.title);
    for await (const { step, faults, before, after, isPastable } of rehearse(open, lab)) {
      const claims = Object.keys(step.saves) as (keyof typeof step.saves)[];
      const savings =
        before && after
          ? claims.map((name) => `${name} ${Math.round(before[name])} to ${Math.round(after[name])}`)
          : [];
      const remarks = [...savings, !step.wrong && "no wrong answer tried", isPastable && "pasted rows would pass"]
        .filter(Boolean)
        .join(", ");
      print(`  ${faults.length ? "FAIL" : "ok  "}  ${step.title}${remarks && ` (${remarks})`}`);
      for (const fault of faults) print(`        ${fault}`);
      if (faults.length) faulty++;
    }
  }
  if (faulty) throw new Error(`${plural(faulty, "step")} failed`);
  return all;
}

export async function bakeLabs(paths: readonly string[], output: string): Promise<void> {
  const labs = (await checkLabs(paths)).map(
    (files) => `<script type="${BAKED_TYPE}">${toBase64(pack(files))}</script>`,
  );
  const page = await readFile(new URL("tabquery-classroom.html", import.meta.url), "utf8");
  await writeFile(
    output,
    page.replace("</head>", () => `${labs.join("\n")}</head>`),
    { flag: "wx" },
  ).catch((error) => {
    throw error.code === "EEXIST" ? new Error(`${output} exists. Remove it, or name another with --output.`) : error;
  });
  console.log(`Wrote ${output}`);
}
