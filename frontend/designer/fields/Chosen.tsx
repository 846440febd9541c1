// Controls that choose among values.
import { type ReactNode, useId } from "react";
import { asText, placeKey } from "../document/value";
import { page } from "../page";
import { put, useValue } from "../state/editor";
import { Field, type Labelled } from "./Field";
import { ProblemsAt } from "./Problems";

export type Options = readonly (readonly [value: string, label: string])[];

export const namedOptions = (names: Iterable<string>): Options => [...names].map((name) => [name, name]);

interface SelectProps {
  value: string;
  options: Options;
  onChange: (value: string) => void;
}

/** A value that is not among the options is shown as it is, not as the first of them. */
export function Select({ value, options, onChange, ...rest }: SelectProps & { id?: string; "aria-label"?: string }) {
  const known = options.some(([option]) => option === value);
  return (
    <select {...rest} value={value} disabled={!page.canEdit} onChange={({ target }) => onChange(target.value)}>
      {!known && <option value={value}>{value || "Choose…"}</option>}
      {options.map(([option, label]) => (
        <option key={option} value={option}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function SelectField({
  options,
  value,
  onChange,
  ...field
}: Labelled & Partial<SelectProps> & { options: Options; actions?: ReactNode }) {
  const stored = asText(useValue(field.place));
  const store = (chosen: string) => put(field.place, chosen || undefined);
  return (
    <Field {...field}>
      {(control) => <Select {...control} options={options} value={value ?? stored} onChange={onChange ?? store} />}
    </Field>
  );
}

export function Checkbox({
  checked,
  onChange,
  children,
}: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}) {
  return (
    <label className="tick">
      <input
        type="checkbox"
        checked={checked}
        disabled={!page.canEdit}
        onChange={({ target }) => onChange(target.checked)}
      />
      {children}
    </label>
  );
}

export function CheckField({ place, label, help }: Labelled) {
  return (
    <div className="field" data-place={placeKey(place)}>
      <Checkbox checked={useValue(place) === true} onChange={(checked) => put(place, checked || undefined)}>
        {label}
      </Checkbox>
      <ProblemsAt place={place} />
      {help && <span className="help under-tick">{help}</span>}
    </div>
  );
}

interface SegmentsProps<Key extends string> {
  value: string;
  options: readonly (readonly [Key, ReactNode])[];
  onChange: (value: Key) => void;
}

export function Segments<Key extends string>({ value, options, onChange }: SegmentsProps<Key>) {
  const name = useId();
  return (
    <div className="segments">
      {options.map(([option, label]) => (
        <label key={option}>
          <input
            type="radio"
            name={name}
            checked={option === value}
            disabled={!page.canEdit}
            onChange={() => onChange(option)}
          />
          {label}
        </label>
      ))}
    </div>
  );
}
