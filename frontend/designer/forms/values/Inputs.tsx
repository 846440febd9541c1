import { renameInput } from "../../document/placeholders";
import { levelPlace, readInput } from "../../document/team";
import { asMapping, freeName, isMapping, mapping, type Place, placeKey } from "../../document/value";
import { Checkbox } from "../../fields/Chosen";
import { EditButton, RemoveButton } from "../../fields/EditButton";
import { Group } from "../../fields/Field";
import { NameInput } from "../../fields/NameInput";
import { ProblemsAt } from "../../fields/Problems";
import { Input, KEPT_TEXT } from "../../fields/Typed";
import { put, useLevel, useValue } from "../../state/editor";
import { focusField } from "../../state/reveal";

function InputRow({ holder, name, number }: { holder: Place; name: string; number: number }) {
  const level = useLevel();
  const place = [...holder, name];
  const { size } = asMapping(useValue(holder));
  const stored = useValue(place);
  const { ask, fallback } = readInput(stored);
  return (
    <div className="schema-row" data-place={placeKey(place)}>
      <div className="pair named-first">
        <NameInput
          holder={holder}
          name={name}
          aria-label={`Name of input ${number}`}
          rename={(draft, from, to) => renameInput(draft, level, from, to)}
        />
        <Input
          place={isMapping(stored) ? [...place, "ask"] : place}
          codec={KEPT_TEXT}
          aria-label={`What to ask for: ${name}`}
          placeholder="What to ask for"
        />
        <RemoveButton what={name} onClick={() => put(size > 1 ? place : holder, undefined)} />
      </div>
      <div className="schema-about">
        <Checkbox
          checked={fallback !== undefined}
          onChange={(has) => put(place, has ? mapping({ ask, default: "" }) : ask)}
        >
          has a default
        </Checkbox>
        {fallback !== undefined && (
          <Input
            place={[...place, "default"]}
            codec={KEPT_TEXT}
            aria-label={`Default of ${name}`}
            placeholder="empty"
          />
        )}
      </div>
      <ProblemsAt place={place} inside />
    </div>
  );
}

export function Inputs() {
  const place = [...levelPlace(useLevel()), "inputs"];
  const inputs = asMapping(useValue(place));
  const add = () => {
    const name = freeName("input", inputs);
    put([...place, name], "");
    focusField([...place, name]);
  };
  return (
    <Group
      place={place}
      label="Asked for at the start of a run"
      help="An input called topic is filled in wherever a text says {input.topic}."
    >
      {[...inputs.keys()].map((name, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row's name changes as it is typed
        <InputRow key={index} holder={place} name={name} number={index + 1} />
      ))}
      <EditButton onClick={add}>+ Add input</EditButton>
    </Group>
  );
}
