import { type ReactNode, useState } from "react";
import { Dialog } from "../../site/Dialog";
import { asText } from "../document/value";
import { useValue } from "../state/editor";
import type { Labelled } from "./Field";
import type { Fills } from "./Placeholders";
import { type Codec, Input, TextField } from "./Typed";

interface Props extends Labelled {
  title: string;
  placeholder: string;
  code?: boolean;
  codec?: Codec;
  fills?: Fills;
  actions?: ReactNode;
}

/** A prompt or a program, which can be opened in an editor that fills the window. */
export function LongText({ title, actions, ...field }: Props) {
  const [isExpanded, setExpanded] = useState(false);
  const { length } = asText(useValue(field.place));
  const expand = (
    <button type="button" className="link-button" onClick={() => setExpanded(true)}>
      Expand
    </button>
  );
  return (
    <>
      <TextField
        {...field}
        rows={7}
        actions={
          <span className="links">
            {expand}
            {actions}
          </span>
        }
      />
      {isExpanded && (
        <Dialog title={<bdi>{title}</bdi>} className="large" onClose={() => setExpanded(false)}>
          <Input
            place={field.place}
            codec={field.codec}
            fills={field.fills}
            rows={12}
            aria-label={title}
            placeholder={field.placeholder}
            className={field.code ? "wide-editor mono" : "wide-editor"}
            spellCheck={!field.code}
          />
          <span className="help">{length.toLocaleString()} characters. It is saved as you type.</span>
        </Dialog>
      )}
    </>
  );
}
