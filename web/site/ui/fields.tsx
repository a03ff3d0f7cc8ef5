// Labelled inputs.

import type { ComponentChildren, VNode } from "preact";
import { useId, useState } from "preact/hooks";

interface FieldProps<T> {
  label: string;
  hint?: string;
  value: T;
  onChange: (value: T) => void;
  disabled?: boolean;
}

interface Wiring {
  id: string;
  "aria-describedby"?: string;
}

function Labelled(props: { label: string; hint?: string; children: (wiring: Wiring) => ComponentChildren }): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.children({ id, "aria-describedby": props.hint && `${id}-hint` })}
      {props.hint && <small id={`${id}-hint`}>{props.hint}</small>}
    </div>
  );
}

interface TextProps extends FieldProps<string> {
  type?: "text" | "number" | "datetime-local";
  placeholder?: string;
  required?: boolean;
  min?: number;
  step?: "any";
  /** Makes it a box for code, of this many lines. */
  rows?: number;
  suggestions?: readonly string[];
}

export function TextField({ label, hint, onChange, rows, suggestions, type, ...rest }: TextProps): VNode {
  const common = {
    ...rest,
    spellcheck: false,
    autocomplete: "off",
    autocapitalize: "off" as const,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  return (
    <Labelled label={label} hint={hint}>
      {(wiring) =>
        rows ? (
          <textarea class="mono" rows={rows} {...wiring} {...common} />
        ) : (
          <>
            <input type={type as "text"} list={`${wiring.id}-list`} {...wiring} {...common} />
            <datalist id={`${wiring.id}-list`}>
              {suggestions?.map((value) => (
                <option key={value} value={value} />
              ))}
            </datalist>
          </>
        )
      }
    </Labelled>
  );
}

interface SelectProps<T extends string> extends FieldProps<T> {
  /** Values, or pairs of a value and what to call it. */
  options: readonly (T | readonly [T, string])[];
}

export function SelectField<T extends string>({ label, hint, options, onChange, ...rest }: SelectProps<T>): VNode {
  return (
    <Labelled label={label} hint={hint}>
      {(wiring) => (
        <select {...wiring} {...rest} onChange={(event) => onChange(event.currentTarget.value as T)}>
          {options.map((option) => {
            const [value, text] = typeof option === "string" ? [option, option] : option;
            return (
              <option key={value} value={value}>
                {text}
              </option>
            );
          })}
        </select>
      )}
    </Labelled>
  );
}

export function CheckField({ label, hint, value, onChange, disabled }: FieldProps<boolean>): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={value}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

type Binder<T> = <K extends keyof T>(key: K) => { value: T[K]; onChange: (value: T[K]) => void };

/** A form's values, and a function that gives the props which tie a field to one of them. */
export function useForm<T extends object>(initial: T): [T, Binder<T>] {
  const [values, setValues] = useState(initial);
  const bind: Binder<T> = (key) => ({
    value: values[key],
    onChange: (value) => setValues((old) => ({ ...old, [key]: value })),
  });
  return [values, bind];
}
