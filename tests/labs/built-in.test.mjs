// Plays every lab: solutions pass, starting queries and wrong answers fail, and claimed savings hold.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { LABS, labCommand } from "../support/labs.mjs";

for (const name of LABS) {
  test(`the lab ${name} is sound`, async () => {
    const { out, err, code } = await labCommand("check", `labs/${name}`);
    assert.equal(code, 0, out + err);
    assert.doesNotMatch(out, /pasted rows would pass/);
    const steps = readFileSync(`labs/${name}/lab.md`, "utf8").split(/^## /m).slice(1);
    assert.equal(out.match(/^ {2}ok/gm).length, steps.length);
    // A step that only asks a question has its wrong answers among the options.
    for (const step of steps) assert.match(step, /^```\w+ wrong$|^question:/m, step.split("\n")[0]);
  });
}
