import { type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { mapping, type Place, setIn, type Value } from "../document/value";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { editor } from "../state/editor";
import { EditButton } from "./EditButton";
import { Choices } from "./Picker";

interface Placeholder {
  name: string;
  about: string;
}

/** A placeholder goes in at the cursor of a `text`, and takes the place of a whole `value`. */
export type Fills = "text" | "value";

interface Props {
  place: Place;
  fills: Fills;
  /** Stands at the place while the server is asked, since what is there may be half typed. */
  sample: Value | undefined;
  onType: (text: string) => void;
  children: ReactNode;
}

/** A text box, with a button that lists the placeholders which the engine can fill in at its place. */
export function WithPlaceholders({ place, fills, sample, onType, children }: Props) {
  const [listed, setListed] = useState<Placeholder[] | string>();
  const frame = useRef<HTMLDivElement>(null);
  const box = () => frame.current?.firstElementChild as HTMLInputElement;
  const list = () => {
    const body = mapping({ document: setIn(editor.get().draft, place, sample), place });
    ask<{ placeholders: Placeholder[] }>(`${page.url}placeholders/`, body).then(
      ({ placeholders }) => setListed(placeholders),
      (error) => setListed(messageOf(error)),
    );
  };
  const close = () => {
    setListed(undefined);
    box().focus();
  };
  const insert = (placeholder: string) => {
    const { value, selectionStart, selectionEnd } = box();
    const [start, end] = fills === "value" ? [0, value.length] : [selectionStart ?? 0, selectionEnd ?? 0];
    flushSync(() => onType(value.slice(0, start) + placeholder + value.slice(end)));
    box().setSelectionRange(start + placeholder.length, start + placeholder.length);
  };
  return (
    <>
      <div className="fillable" ref={frame}>
        {children}
        <EditButton
          className="braces"
          aria-label="Insert a placeholder"
          title="Insert a value of the run"
          aria-expanded={listed !== undefined}
          onClick={listed === undefined ? list : close}
        >
          {"{ }"}
        </EditButton>
      </div>
      {typeof listed === "string" && (
        <p className="field-problem error" role="alert">
          {listed}
        </p>
      )}
      {Array.isArray(listed) && (
        <Choices
          choices={listed.map(({ name, about }) => ({
            label: `{${name}}`,
            hint: about,
            pick: () => insert(`{${name}}`),
          }))}
          onDone={close}
        />
      )}
    </>
  );
}
