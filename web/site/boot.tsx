// Opens the stored database, and explains when that cannot be done.

import { AppWindow, CircleAlert } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Database, open, type TabqueryError } from "tabquery";
import { Button, Empty, Loading } from "./ui/controls.js";
import { Logo } from "./ui/logo.js";
import { Workspace, WorkspaceContext } from "./workspace/workspace.js";

const STORAGE = "tabquery-console";

/** Only one tab can have the database. A message here asks that tab to let go. */
const handover = new BroadcastChannel(STORAGE);

const isStorageBlocked = async (): Promise<boolean> => {
  try {
    return !(await indexedDB.databases());
  } catch {
    return true;
  }
};

type State = { workspace?: Workspace; error?: Pick<TabqueryError, "reason" | "message"> };

export function Boot({ children }: { children: ComponentChildren }): VNode {
  const [{ workspace, error }, setState] = useState<State>({});

  async function start(storage?: string): Promise<void> {
    setState({});
    let db: Database | undefined;
    try {
      db = await open({ storage });
      const workspace = await Workspace.over(db, storage);
      setState({ workspace });
      if (!storage) return;
      handover.onmessage = () => {
        handover.onmessage = null;
        setState({ error: { reason: "resourceInUse", message: "" } });
        workspace.close();
      };
    } catch (error) {
      await db?.close();
      if (storage && (await isStorageBlocked())) return start();
      setState({ error: error as TabqueryError });
    }
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: once
  useEffect(() => void start(STORAGE), []);

  if (workspace) return <WorkspaceContext.Provider value={workspace}>{children}</WorkspaceContext.Provider>;
  const takeOver = () => {
    handover.postMessage("release");
    start(STORAGE);
  };
  const actions = (label: string) => (
    <>
      <Button kind="primary" onClick={takeOver}>
        {label}
      </Button>
      <Button onClick={() => start()}>Work without storing</Button>
    </>
  );
  return (
    <>
      <header class="top">
        <Logo />
      </header>
      <main class="fill">
        <h1 class="unseen">Tabquery</h1>
        {!error && <Loading>Starting the engine</Loading>}
        {error?.reason === "resourceInUse" ? (
          <Empty icon={AppWindow} title="Tabquery is open in another tab" actions={actions("Use it here")}>
            One tab at a time can have your database. Moving it here keeps your work, and stops what the other tab is
            running.
          </Empty>
        ) : (
          error && (
            <Empty icon={CircleAlert} title="The database could not be opened" actions={actions("Try again")}>
              {error.message}
            </Empty>
          )
        )}
      </main>
    </>
  );
}
