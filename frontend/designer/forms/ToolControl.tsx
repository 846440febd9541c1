import { asText, type Place } from "../document/value";
import { namedOptions, SelectField } from "../fields/Chosen";
import { LongText } from "../fields/LongText";
import { Rows } from "../fields/Rows";
import { type Codec, JSON_TEXT, KEPT_TEXT, listOf, NUMBER, TEXT, TextField } from "../fields/Typed";
import type { Control } from "../page";
import { useValue } from "../state/editor";
import { setup } from "../state/studio";
import { CollectionField } from "./CollectionField";

const NAMES = listOf(",", ", ");
/** An empty box leaves the key out: as an MCP tool's `only`, an empty list would offer none of the server's tools. */
const LIST: Codec = { ...NAMES, store: (text) => (text.trim() ? NAMES.store(text) : undefined) };

/** The field for one key of a tool. */
export function ToolControl({ tool, control }: { tool: Place; control: Control }) {
  const { key, label, placeholder, choices, offers } = control;
  const offered = setup.use((state) => state);
  const field = { place: [...tool, key], label, help: helpOf(control, offered.secrets) };
  const typed = { ...field, placeholder, codec: control.required ? KEPT_TEXT : TEXT };
  const written = asText(useValue(field.place));
  if (offers === "collections") return <CollectionField place={field.place} label={label} />;
  switch (control.shape) {
    case "line":
      return <TextField {...typed} code suggestions={offers === "servers" ? offered.servers : undefined} />;
    case "text":
      return <TextField {...typed} rows={3} />;
    case "code":
      return <LongText {...typed} code title={`The tool’s ${label.toLowerCase()}`} />;
    case "json":
      return <TextField {...typed} code rows={2} codec={JSON_TEXT} />;
    case "number":
      return <TextField {...typed} codec={NUMBER} />;
    case "list":
      return <TextField {...typed} codec={LIST} />;
    case "pairs":
      return <Rows {...field} noun={placeholder} placeholder="Value" />;
    case "choice": {
      const chosen = choices.find((choice) => choice.toLowerCase() === written.toLowerCase());
      const unset = control.required ? "" : choices[0];
      return <SelectField {...field} value={chosen ?? (written || unset)} options={namedOptions(choices)} />;
    }
  }
}

function helpOf({ help, offers }: Control, secrets: string[]) {
  if (offers !== "secrets") return help;
  return (
    <>
      {help} <a href="/secrets/">Your secrets</a>: {secrets.join(", ") || "none yet"}.
    </>
  );
}
