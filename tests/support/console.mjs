// The built site in a page, and the moves that a user makes in it.

import assert from "node:assert/strict";
import axe from "axe-core";
import { launch, serve } from "./browser.mjs";

export const LAPTOP = { width: 1366, height: 768 };

/** Opens the site, under a sub-path. When the test ends, the page must have had no error and asked no other origin. */
export async function openConsole(test, { view = "query", address, ...options } = {}) {
  const home = address ?? `${await serve(test, "dist")}/site/`;
  const context = await (await launch(test)).newContext({ viewport: LAPTOP, ...options });
  context.setDefaultTimeout(20_000);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("request", (request) => {
    if (!request.url().startsWith(home) && !/^(blob|data):/.test(request.url()))
      faults.push(`Fetched ${request.url()}`);
  });
  test.after(() => assert.deepEqual(faults, []));
  const page = await context.newPage();
  await page.goto(`${home}#/${view}`);
  await page.getByRole("navigation", { name: "Views" }).waitFor();
  return userOf(page, home);
}

export function userOf(page, home) {
  const exactly = (role, name, within = page) => within.getByRole(role, { name, exact: true });
  const dialog = page.getByRole("dialog");
  const user = {
    page,
    home,
    dialog,
    button: (name, within) => exactly("button", name, within),
    press: (name, within) => user.button(name, within).click(),
    tab: (name, within) => exactly("tab", name, within).click(),
    go: (view) => exactly("link", view).click(),
    see: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    explore: (name) =>
      page
        .getByRole("treeitem")
        .filter({ has: page.getByText(name, { exact: true }) })
        .click(),
    editor: (name = "SQL") => exactly("textbox", name),

    async menu(name, item) {
      await user.press(name);
      await page.getByRole("menuitem", { name: item }).click();
    },

    /** Replaces an editor's text. */
    async write(sql, name) {
      await user.editor(name).focus();
      await page.keyboard.press("Control+a");
      await page.keyboard.insertText(sql);
      await page.keyboard.press("Escape");
    },

    /** Runs SQL in the open query tab, and waits for it to end. */
    async run(sql) {
      await user.write(sql);
      await page.keyboard.press("Control+Enter");
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await user.button("Run").waitFor({ timeout: 60_000 });
    },

    /** Sets a dialog's fields by their labels. */
    async fill(fields) {
      for (const [label, value] of Object.entries(fields)) {
        const field = dialog.getByLabel(label, { exact: typeof value !== "boolean" });
        if (typeof value === "boolean") await field.setChecked(value);
        else if (await field.evaluate(({ tagName }) => tagName === "SELECT")) await field.selectOption(value);
        else await field.fill(value);
      }
    },

    async submit(action, fields = {}) {
      await user.fill(fields);
      await user.press(action, dialog);
      await dialog.waitFor({ state: "detached" });
    },

    async choose(button, files, within) {
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), user.press(button, within)]);
      await chooser.setFiles(
        Object.entries(files).map(([name, bytes]) => ({ name, mimeType: "", buffer: Buffer.from(bytes) })),
      );
    },

    async drop(target, files) {
      const dataTransfer = await page.evaluateHandle((files) => {
        const transfer = new DataTransfer();
        for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
        return transfer;
      }, files);
      await target.dispatchEvent("drop", { dataTransfer });
    },

    async dropFolder(target, path) {
      const { x, y } = await target.boundingBox();
      const browser = await page.context().newCDPSession(page);
      const data = { items: [], files: [path], dragOperationsMask: 1 };
      for (const type of ["dragEnter", "dragOver", "drop"])
        await browser.send("Input.dispatchDragEvent", { type, x: x + 2, y: y + 2, data });
    },

    async downloaded(action) {
      const [download] = await Promise.all([page.waitForEvent("download"), action()]);
      return Buffer.concat(await (await download.createReadStream()).toArray());
    },

    /** The cells in view of a grid, as text. */
    async cells(name = "Query results") {
      const grid = exactly("grid", name);
      await grid.getByRole("gridcell").first().waitFor();
      return grid.evaluate((grid) =>
        [...grid.querySelectorAll("[role=row]")]
          .slice(1)
          .map((row) => [...row.querySelectorAll("[role=gridcell]")].map((cell) => cell.textContent)),
      );
    },

    /** Types a command in the shell pane, and gives all that the pane shows once it has ended. */
    async shell(command) {
      await exactly("textbox", "Command").fill(command);
      await page.keyboard.press("Enter");
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await page.getByLabel("Progress of the command").waitFor({ state: "detached" });
      return page.getByRole("log").innerText();
    },

    /** Fails if axe finds a serious violation, in the light theme or in the dark. */
    async assertAccessible() {
      if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
      for (const [colorScheme, only] of [["dark", { runOnly: ["color-contrast"] }], ["light"]]) {
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(
          (only) => window.axe.run({ resultTypes: ["violations"], preload: false, ...only }),
          only,
        );
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        assert.deepEqual(
          serious.flatMap(({ id, nodes }) =>
            nodes.map(({ html, failureSummary }) => `${id}, ${colorScheme}: ${html} ${failureSummary}`),
          ),
          [],
        );
      }
    },
  };
  return user;
}
