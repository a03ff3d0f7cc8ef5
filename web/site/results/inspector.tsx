// One cell in full, with arrays and structs as tables inside tables.

// biome-ignore-all lint/suspicious/noArrayIndexKey: an element is known only by its position

import { X } from "lucide-preact";
import type { VNode } from "preact";
import type { Field, Value } from "tabquery";
import { formatCount, formatValue, typeName } from "../../shared/format.js";
import { Button, Scroll } from "../ui/controls.js";
import type { Column } from "./columns.js";

const MOST_ITEMS = 100;
const MOST_CHARACTERS = 100_000;

const member = (struct: Value, { name }: Field): Value => (struct as Record<string, Value> | null)?.[name] ?? null;

function Nested({ value, field }: { value: Value; field: Field }): VNode {
  if (value === null) return <span class="null">NULL</span>;
  if (Array.isArray(value)) return <List items={value} field={{ ...field, mode: "NULLABLE" }} />;
  if (!field.fields) {
    const text = formatValue(value, field);
    return <span>{text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text}</span>;
  }
  return (
    <table>
      <tbody>
        {field.fields.map((inner) => (
          <tr key={inner.name}>
            <th scope="row">{inner.name}</th>
            <td>
              <Nested value={member(value, inner)} field={inner} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function List({ items, field }: { items: Value[]; field: Field }): VNode {
  if (!items.length) return <span class="null">Empty array</span>;
  const { fields } = field;
  return (
    <table>
      {items.length > MOST_ITEMS && (
        <caption>
          The first {MOST_ITEMS} of {formatCount(items.length)}. UNNEST the array to see them all.
        </caption>
      )}
      {fields && (
        <thead>
          <tr>
            <th>Offset</th>
            {fields.map(({ name }) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
      )}
      <tbody>
        {items.slice(0, MOST_ITEMS).map((item, offset) => (
          <tr key={offset}>
            <th scope="row">{offset}</th>
            {(fields ?? [field]).map((inner) => (
              <td key={inner.name}>
                <Nested value={fields ? member(item, inner) : item} field={inner} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Inspector(props: { column: Column; row: number; value: Value; onClose: () => void }): VNode {
  const { name, field } = props.column;
  return (
    <div class="inspector">
      <div class="toolbar">
        <strong class="clip">{name}</strong>
        <span class="muted">
          {typeName(field)} · row {formatCount(props.row + 1)}
        </span>
        <span class="push" />
        <Button icon={X} label="Close cell" onClick={props.onClose} />
      </div>
      <Scroll label="Cell value" class="padded mono">
        <Nested value={props.value} field={field} />
      </Scroll>
    </div>
  );
}
