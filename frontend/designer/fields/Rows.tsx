import { asMapping, freeName, type Mapping, placeKey } from "../document/value";
import { put, useValue } from "../state/editor";
import { focusField } from "../state/reveal";
import { EditButton, RemoveButton } from "./EditButton";
import { Group, type Labelled } from "./Field";
import { NameInput } from "./NameInput";
import type { Fills } from "./Placeholders";
import { ProblemsAt } from "./Problems";
import { type Codec, Input, KEPT_TEXT } from "./Typed";

interface Props extends Labelled {
  /** What one row is, such as "header". */
  noun: string;
  placeholder: string;
  codec?: Codec;
  fills?: Fills;
  rename?: (draft: Mapping, from: string, to: string) => Mapping;
}

/** A mapping, as rows of a name and a value. */
export function Rows({ noun, placeholder, codec = KEPT_TEXT, fills, rename, ...group }: Props) {
  const { place } = group;
  const rows = asMapping(useValue(place));
  const add = () => {
    const name = freeName(noun, rows);
    put([...place, name], "");
    focusField([...place, name]);
  };
  return (
    <Group {...group}>
      {[...rows.keys()].map((name, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row's name changes as it is typed
        <div key={index} className="pair" data-place={placeKey([...place, name])}>
          <NameInput holder={place} name={name} rename={rename} aria-label={`Name of ${noun} ${index + 1}`} />
          <Input
            place={[...place, name]}
            codec={codec}
            fills={fills}
            aria-label={`${placeholder}: ${name}`}
            placeholder={placeholder}
          />
          <RemoveButton what={name} onClick={() => put(rows.size > 1 ? [...place, name] : place, undefined)} />
          <ProblemsAt place={[...place, name]} inside />
        </div>
      ))}
      <EditButton onClick={add}>+ Add {noun}</EditButton>
    </Group>
  );
}
