import { inherited, type Level, outwards, teamAt } from "../document/team";
import type { Place } from "../document/value";
import { Fold } from "../fields/Field";
import { type Codec, listOf, NUMBER, TextField } from "../fields/Typed";
import { editor } from "../state/editor";
import { setup } from "../state/studio";

interface Props {
  place: Place;
  /** The level that an unset value comes from; none for the outer team itself. */
  from?: Level;
}

const NUMBERS = [
  ["temperature", "Temperature"],
  ["max_tokens", "Longest reply (tokens)"],
  ["num_ctx", "Context size (Ollama)"],
  ["top_p", "Top p"],
  ["top_k", "Top k"],
  ["min_p", "Min p"],
  ["repeat_penalty", "Repeat penalty"],
  ["frequency_penalty", "Frequency penalty"],
  ["presence_penalty", "Presence penalty"],
  ["seed", "Seed"],
] as const;

/** A line for each sequence, in which `\n` stands for a line break. */
const STOPS: Codec = {
  show: (value) =>
    [value ?? []]
      .flat()
      .map((stop) => String(stop).replaceAll("\n", "\\n"))
      .join("\n"),
  store: (text) => (text ? text.split("\n").flatMap((line) => line.replaceAll("\\n", "\n") || []) : undefined),
};

const NAMES = listOf(",", ", ");

/** Empty inherits the team's, and `none` has none. */
const FALLBACKS: Codec = {
  show: (value) => (Array.isArray(value) && value.length === 0 ? "none" : NAMES.show(value)),
  store: (text) => (text.trim() === "none" ? [] : text.trim() ? NAMES.store(text) : undefined),
};

const useInherited = (from: Level | undefined, key: Place): string =>
  editor.use(({ draft }) => (from ? inherited(draft, from, key) : ""));

export function ModelField({ place, from }: Props) {
  const teams = useInherited(from, ["model"]);
  const { defaultModel, models } = setup.use((state) => state);
  const placeholder = teams ? `Team default (${teams})` : `Your default (${defaultModel})`;
  const help = !teams && defaultModel === "dry-run" && (
    <>
      dry-run only walks the edges. <a href="/models/">Choose a model</a> for real answers.
    </>
  );
  return (
    <TextField place={[...place, "model"]} label="Model" placeholder={placeholder} suggestions={models} help={help} />
  );
}

function Setting({ place, from, name, label }: Props & { name: string; label: string }) {
  const placeholder = useInherited(from, ["settings", name]) || "default";
  const kind = name === "reasoning_effort" ? { suggestions: ["none", "low", "medium", "high"] } : { codec: NUMBER };
  return <TextField place={[...place, "settings", name]} label={label} placeholder={placeholder} {...kind} />;
}

function Fallbacks({ place, from }: Props) {
  const models = setup.use((state) => state.models);
  const teams = editor.use(({ draft }) => {
    const lists = (from ? outwards(from) : []).map((around) => teamAt(draft, around).get("fallback_models"));
    return FALLBACKS.show(lists.find(Array.isArray));
  });
  return (
    <TextField
      place={[...place, "fallback_models"]}
      label="Fallback models"
      codec={FALLBACKS}
      placeholder={teams ? `Team default (${teams})` : "none"}
      suggestions={models}
      help="In order, separated by commas. The next takes the call when a model is down, out of quota or too small."
    />
  );
}

export function ModelSettings(props: Props) {
  return (
    <Fold title="Model settings" place={props.place} keys={["settings", "fallback_models"]}>
      <Fallbacks {...props} />
      <div className="halves">
        {NUMBERS.map(([name, label]) => (
          <Setting key={name} {...props} name={name} label={label} />
        ))}
        <Setting {...props} name="reasoning_effort" label="Reasoning effort" />
      </div>
      <TextField
        place={[...props.place, "settings", "stop"]}
        label="Stop sequences"
        codec={STOPS}
        rows={1}
        code
        help="One on each line. Write \n for a line break."
      />
    </Fold>
  );
}
