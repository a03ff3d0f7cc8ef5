// The chosen dashboard, and the controls that change it.

import {
  Activity,
  ArrowLeft,
  ArrowRight,
  Ellipsis,
  LayoutDashboard,
  Pencil,
  Plus,
  RefreshCw,
  SquareCode,
  Trash2,
} from "lucide-preact";
import type { VNode } from "preact";
import { ClockControls } from "../schedules/clock.js";
import { Button, Empty, Scroll } from "../ui/controls.js";
import { type Closable, Confirm, Dialog, useDialog } from "../ui/dialog.js";
import { TextField, useForm } from "../ui/fields.js";
import { Menu, type MenuItem } from "../ui/menu.js";
import { toastError } from "../ui/toasts.js";
import { newId } from "../workspace/documents.js";
import { useWorkspace } from "../workspace/workspace.js";
import type { Dashboard, Tile } from "./model.js";
import { MonitorDialog } from "./monitor.js";
import { TilePicture, useTileData } from "./tile.js";
import { TileDialog } from "./tile-dialog.js";

function NameDialog({ dashboard, onClose }: Closable & { dashboard?: Dashboard }): VNode {
  const { dashboards, dashboardId } = useWorkspace();
  const [form, bind] = useForm({ name: dashboard?.name ?? "" });
  async function save(): Promise<void> {
    const named = { id: newId(), tiles: [], ...dashboard, name: form.name.trim() || "Untitled" };
    await dashboards.save(named);
    dashboardId.value = named.id;
  }
  return (
    <Dialog title={dashboard ? "Rename dashboard" : "New dashboard"} action="Save" onSubmit={save} onClose={onClose}>
      <TextField label="Name" required {...bind("name")} />
    </Dialog>
  );
}

function TileCard({ tile, actions }: { tile: Tile; actions: (MenuItem | false)[] }): VNode {
  const data = useTileData(tile.sql);
  return (
    <section
      class={`card tile ${tile.kind}-tile`}
      style={{ "--quarters": tile.width }}
      aria-label={tile.title}
      aria-busy={data.isPending}
    >
      <div class="row">
        <h2 class="breakable">{tile.title}</h2>
        <span class="push" />
        <Menu icon={Ellipsis} label={`Actions for ${tile.title}`} items={actions} />
      </div>
      <TilePicture tile={tile} data={data} />
    </section>
  );
}

export function DashboardsView(): VNode {
  const workspace = useWorkspace();
  const { dashboards, dashboardId } = workspace;
  const [dialog, show] = useDialog();
  const all = dashboards.all.value;
  const dashboard = all.find(({ id }) => id === dashboardId.value) ?? all[0];
  const create = () => show((onClose) => <NameDialog onClose={onClose} />);
  const monitor = () => show((onClose) => <MonitorDialog onClose={onClose} />);
  if (!dashboard) {
    const actions = [
      <Button key="monitor" kind="primary" icon={Activity} onClick={monitor}>
        Monitor a dataset
      </Button>,
      <Button key="new" icon={Plus} onClick={create}>
        New dashboard
      </Button>,
    ];
    return (
      <>
        <div class="fill">
          <div class="toolbar">
            <h1>Dashboards</h1>
          </div>
          <Empty icon={LayoutDashboard} title="No dashboards yet" actions={actions}>
            Watch a dataset's freshness and growth, or build your own from tables, charts and numbers.
          </Empty>
        </div>
        {dialog}
      </>
    );
  }

  const { tiles, monitors } = dashboard;
  const saveTiles = (tiles: readonly Tile[]) => dashboards.save({ ...dashboard, tiles });
  const addTile = () =>
    show((onClose) => <TileDialog onSave={(tile) => saveTiles([...tiles, tile])} onClose={onClose} />);
  const confirmDelete = (kind: string, name: string, remove: () => Promise<void>) => () =>
    show((onClose) => (
      <Confirm title={`Delete ${kind}`} action="Delete" onConfirm={remove} onClose={onClose}>
        This deletes the {kind} <b>{name}</b>. Tables and scheduled queries stay.
      </Confirm>
    ));
  const actionsFor = (tile: Tile, at: number) => {
    const move = (by: number) => () => saveTiles(tiles.toSpliced(at, 1).toSpliced(at + by, 0, tile)).catch(toastError);
    return [
      {
        label: "Edit",
        icon: Pencil,
        action: () =>
          show((onClose) => (
            <TileDialog tile={tile} onSave={(edited) => saveTiles(tiles.with(at, edited))} onClose={onClose} />
          )),
      },
      { label: "Open as query", icon: SquareCode, action: () => workspace.tabs.openQuery({ sql: tile.sql }) },
      at > 0 && { label: "Move earlier", icon: ArrowLeft, action: move(-1) },
      at < tiles.length - 1 && { label: "Move later", icon: ArrowRight, action: move(1) },
      {
        label: "Delete",
        icon: Trash2,
        action: confirmDelete("tile", tile.title, () => saveTiles(tiles.toSpliced(at, 1))),
      },
    ];
  };

  return (
    <>
      <div class="fill dashboards">
        <div class="toolbar">
          <h1>Dashboards</h1>
          <select
            aria-label="Dashboard"
            value={dashboard.id}
            onChange={(event) => {
              dashboardId.value = event.currentTarget.value;
            }}
          >
            {all.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
          <Button icon={Plus} onClick={addTile}>
            Add tile
          </Button>
          {monitors && (
            <Button
              icon={Activity}
              onClick={() => show((onClose) => <MonitorDialog monitors={monitors} onClose={onClose} />)}
            >
              SLA: {monitors.slaHours} h
            </Button>
          )}
          <Button icon={RefreshCw} label="Refresh" onClick={() => workspace.reload().catch(toastError)} />
          <Menu
            icon={Ellipsis}
            label="Dashboard actions"
            items={[
              { label: "New dashboard", icon: Plus, action: create },
              { label: "Monitor a dataset", icon: Activity, action: monitor },
              {
                label: "Rename",
                icon: Pencil,
                action: () => show((onClose) => <NameDialog dashboard={dashboard} onClose={onClose} />),
              },
              {
                label: "Delete",
                icon: Trash2,
                action: confirmDelete("dashboard", dashboard.name, () => dashboards.remove(dashboard)),
              },
            ]}
          />
          <span class="push" />
          <ClockControls />
        </div>
        {tiles.length ? (
          <Scroll label="Tiles" class="tiles">
            {tiles.map((tile, at) => (
              <TileCard key={tile.id} tile={tile} actions={actionsFor(tile, at)} />
            ))}
          </Scroll>
        ) : (
          <Empty icon={LayoutDashboard} title="This dashboard is empty">
            Press Add tile to show a query or a view as a table, a chart or a number.
          </Empty>
        )}
      </div>
      {dialog}
    </>
  );
}
