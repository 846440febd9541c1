import { renameVariable, variablesOf } from "../../document/placeholders";
import { asText, type Place } from "../../document/value";
import { Fold } from "../../fields/Field";
import { Rows } from "../../fields/Rows";
import { LITERAL, TextField } from "../../fields/Typed";
import { editor, useValue } from "../../state/editor";

export function Variables({ place }: { place: Place }) {
  return (
    <Rows
      place={place}
      label="Variables, with their first values"
      noun="variable"
      placeholder="First value"
      codec={LITERAL}
      rename={renameVariable}
      help="They last for the thread. A tool or a node sets one with “Save the result as”, and {state.NAME} reads it."
    />
  );
}

/** `place` is that of a node or a tool. */
export function SaveAsField({ place }: { place: Place }) {
  const name = asText(useValue([...place, "save_as"]));
  return (
    <TextField
      place={[...place, "save_as"]}
      label="Save the result as"
      placeholder="A variable’s name"
      suggestions={variablesOf(editor.get().draft).filter((other) => other !== name)}
      help={`For the rest of the thread, {state.${name || "NAME"}} is the latest result.`}
    />
  );
}

export function SaveAsFold({ place }: { place: Place }) {
  return (
    <Fold title="State" place={place} keys={["save_as"]}>
      <SaveAsField place={place} />
    </Fold>
  );
}
