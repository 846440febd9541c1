import { useState } from "react";
import {
  fitsRows,
  propertiesOf,
  ROW_TYPES,
  renameProperty,
  rowTypeOf,
  withoutProperty,
  withProperty,
  withRequired,
  withRowType,
} from "../document/schema";
import { asList, freeName, getIn, type Place, placeKey } from "../document/value";
import { edit, put, useValue } from "../state/editor";
import { focusField } from "../state/reveal";
import { Checkbox, Select } from "./Chosen";
import { EditButton, RemoveButton } from "./EditButton";
import { Group, type Labelled } from "./Field";
import { NameInput } from "./NameInput";
import { Input, JSON_TEXT, listOf } from "./Typed";

const CHOICES = listOf(",", ", ");

interface RowsProps {
  place: Place;
  noun: string;
  nested?: boolean;
}

function TypeSelect({ place, label }: { place: Place; label: string }) {
  const property = useValue(place);
  const retype = (type: string) => put(place, withRowType(property, type));
  return <Select aria-label={label} value={rowTypeOf(property)} options={ROW_TYPES} onChange={retype} />;
}

/** What a type needs beside its name: its choices, its items or its own rows. */
function TypeDetails({ place, name }: { place: Place; name: string }) {
  const type = rowTypeOf(useValue(place));
  if (type === "choice") {
    return (
      <Input
        place={[...place, "enum"]}
        codec={CHOICES}
        aria-label={`Choices of ${name}`}
        placeholder="low, medium, high"
      />
    );
  }
  if (type === "object") return <SchemaRows place={place} noun="field" nested />;
  if (type !== "array") return null;
  return (
    <>
      <div className="row">
        <span className="muted">of</span>
        <TypeSelect place={[...place, "items"]} label={`Type of each item of ${name}`} />
      </div>
      <TypeDetails place={[...place, "items"]} name={`each item of ${name}`} />
    </>
  );
}

function SchemaRows({ place, noun, nested = false }: RowsProps) {
  const schema = useValue(place);
  const required = asList(getIn(schema, ["required"]));
  const holder = [...place, "properties"];
  const add = () => {
    const name = freeName(noun, propertiesOf(schema));
    edit((draft) => withProperty(draft, place, name));
    focusField([...holder, name]);
  };
  return (
    <>
      {[...propertiesOf(schema).keys()].map((name, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row's name changes as it is typed
        <div key={index} className="schema-row" data-place={placeKey([...holder, name])}>
          <div className="pair">
            <NameInput
              holder={holder}
              name={name}
              aria-label={`Name of ${noun} ${index + 1}`}
              rename={(draft, from, to) => renameProperty(draft, place, from, to)}
            />
            <TypeSelect place={[...holder, name]} label={`Type of ${name}`} />
            <RemoveButton what={name} onClick={() => edit((draft) => withoutProperty(draft, place, name, nested))} />
          </div>
          <div className="schema-about">
            <Input
              place={[...holder, name, "description"]}
              aria-label={`Description of ${name}`}
              placeholder="What it is"
            />
            <Checkbox
              checked={required.includes(name)}
              onChange={(is) => edit((draft) => withRequired(draft, place, name, is))}
            >
              required
            </Checkbox>
          </div>
          <TypeDetails place={[...holder, name]} name={name} />
        </div>
      ))}
      <EditButton onClick={add}>+ Add {noun}</EditButton>
    </>
  );
}

export function SchemaField({ noun, ...group }: Labelled & { noun: string }) {
  const fits = fitsRows(useValue(group.place));
  const [wantsJson, setWantsJson] = useState(!fits);
  return (
    <Group {...group} className="schema">
      {wantsJson || !fits ? (
        <Input
          place={group.place}
          codec={JSON_TEXT}
          rows={6}
          className="mono"
          spellCheck={false}
          aria-label={`${group.label} as JSON Schema`}
        />
      ) : (
        <SchemaRows place={group.place} noun={noun} />
      )}
      {fits && (
        <button type="button" className="link-button corner" onClick={() => setWantsJson(!wantsJson)}>
          {wantsJson ? "As rows" : "As JSON"}
        </button>
      )}
    </Group>
  );
}
