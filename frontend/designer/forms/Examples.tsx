import { asList, asText, type Place } from "../document/value";
import { type Codec, TextField } from "../fields/Typed";
import { useValue } from "../state/editor";

const BREAK = " ↵ ";

/** One example a line, so a line break inside one is shown as a sign. */
const LINES: Codec = {
  show: (value) =>
    (Array.isArray(value) ? value : [value]).map((one) => asText(one).replaceAll("\n", BREAK)).join("\n"),
  store: (text) => {
    const examples = text.split("\n").flatMap((line) => line.replaceAll(BREAK, "\n").trim() || []);
    return examples.length ? examples : undefined;
  },
};

interface Props {
  place: Place;
  label: string;
  placeholder: string;
  help: string;
}

export function Examples({ place, help, ...field }: Props) {
  const count = asList(useValue(place)).length;
  return (
    <TextField
      {...field}
      place={place}
      codec={LINES}
      rows={2}
      actions={count > 0 && <span className="muted small">{count}</span>}
      help={`One message a line. ${help}`}
    />
  );
}
