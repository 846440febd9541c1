// The frames around controls: a label, help, and what the checks say about that place.
import { type ReactNode, useId, useState } from "react";
import { getIn, type Place, placeKey } from "../document/value";
import { editor } from "../state/editor";
import { ProblemsAt } from "./Problems";

export interface Labelled {
  place: Place;
  label: string;
  help?: ReactNode;
}

interface FieldProps extends Labelled {
  actions?: ReactNode;
  /** False where the checks of this place are shown elsewhere in the form; "inside" where its control holds all of it. */
  checked?: boolean | "inside";
  children: (control: { id: string; "aria-describedby"?: string }) => ReactNode;
}

export function Field({ place, label, help, actions, checked = true, children }: FieldProps) {
  const id = useId();
  return (
    <div className="field" data-place={placeKey(place)}>
      <div className="field-head">
        <label htmlFor={id}>{label}</label>
        {actions}
      </div>
      {children({ id, "aria-describedby": help ? `${id}help` : undefined })}
      {checked && <ProblemsAt place={place} inside={checked === "inside"} />}
      {help && (
        <span className="help" id={`${id}help`}>
          {help}
        </span>
      )}
    </div>
  );
}

export function Group({
  place,
  label,
  help,
  className = "",
  children,
}: Labelled & { className?: string; children: ReactNode }) {
  return (
    <fieldset className={`field ${className}`} data-place={placeKey(place)} tabIndex={-1}>
      <legend>{label}</legend>
      {children}
      <ProblemsAt place={place} />
      {help && <span className="help">{help}</span>}
    </fieldset>
  );
}

/** Folded away, unless one of the keys that it holds is set. */
export function Fold({
  title,
  place,
  keys,
  children,
}: {
  title: string;
  place: Place;
  keys: string[];
  children: ReactNode;
}) {
  const isSet = editor.use(({ draft }) => keys.some((key) => getIn(draft, [...place, key]) !== undefined));
  const [beginsOpen] = useState(isSet);
  return (
    <details className="fold" open={beginsOpen}>
      <summary>
        {title}
        {isSet && <span className="dot" />}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
