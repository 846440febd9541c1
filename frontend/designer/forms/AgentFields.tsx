import { nodePlace, nodesOf, pathOf } from "../document/team";
import { asList, asText, type Place } from "../document/value";
import { Checkbox, CheckField, Segments } from "../fields/Chosen";
import { Fold, Group } from "../fields/Field";
import { LongText } from "../fields/LongText";
import { SchemaField } from "../fields/SchemaField";
import { TextField } from "../fields/Typed";
import { put, useLevel, useTeam, useValue } from "../state/editor";
import { Connections } from "./Connections";
import { Examples } from "./Examples";
import { ModelField, ModelSettings } from "./ModelFields";
import { Dot } from "./Pane";
import { PreviewLink } from "./Preview";
import { JoinField } from "./StepFields";
import { AgentTools } from "./ToolChips";
import { SaveAsField } from "./values/Variables";

function Sees({ place }: { place: Place }) {
  const value = useValue(place);
  const seen = asList(value).map(asText);
  const names = [...new Set([...nodesOf(useTeam()).keys(), ...seen])];
  const toggle = (name: string, on: boolean) =>
    put(place, on ? [...seen, name] : seen.filter((other) => other !== name));
  return (
    <Group place={place} label="Whose replies it sees" help="It always sees the task.">
      <Segments
        value={value === undefined ? "all" : "some"}
        options={[
          ["all", "All before it"],
          ["some", "Only some"],
        ]}
        onChange={(mode) => put(place, mode === "all" ? undefined : [])}
      />
      {value !== undefined &&
        names.map((name) => (
          <Checkbox key={name} checked={seen.includes(name)} onChange={(on) => toggle(name, on)}>
            <Dot name={name} /> <bdi>{name}</bdi>
          </Checkbox>
        ))}
    </Group>
  );
}

export function AgentFields({ name }: { name: string }) {
  const level = useLevel();
  const place = nodePlace(level, name);
  const at = (key: string) => [...place, key];
  return (
    <>
      <LongText
        place={at("prompt")}
        label="Prompt"
        fills="text"
        title={`The prompt of ${name}`}
        placeholder="Say what it does, when it should pass the task on, and when it should answer and stop."
        actions={<PreviewLink path={pathOf(level, name)} />}
      />
      <ModelField place={place} from={level} />
      <AgentTools name={name} />
      <Connections name={name} />
      <Fold title="Role, goal and backstory" place={place} keys={["role", "goal", "backstory"]}>
        <TextField
          place={at("role")}
          label="Role"
          fills="text"
          placeholder="Senior researcher"
          help="These three are put before the prompt."
        />
        <TextField place={at("goal")} label="Goal" fills="text" rows={2} />
        <TextField place={at("backstory")} label="Backstory" fills="text" rows={3} />
      </Fold>
      <Fold title="Task and output" place={place} keys={["task", "expected_output", "output_schema", "save_as"]}>
        <TextField place={at("task")} label="Its task in each turn" fills="text" rows={2} />
        <TextField place={at("expected_output")} label="Expected output" fills="text" rows={2} />
        <SchemaField
          place={at("output_schema")}
          label="Fields of a JSON reply"
          noun="field"
          help="With none, it replies in plain text."
        />
        <SaveAsField place={place} />
      </Fold>
      <Fold title="Routing and what it sees" place={place} keys={["examples", "must_hand_off", "join", "sees"]}>
        <Examples
          place={at("examples")}
          label="Examples that it keeps"
          placeholder="Good morning"
          help="It answers a first message that is clearly like these, and does not hand off."
        />
        <CheckField
          place={at("must_hand_off")}
          label="It only routes"
          help="It must hand off, and never answers by itself."
        />
        <JoinField place={place} />
        <Sees place={at("sees")} />
      </Fold>
      <ModelSettings place={place} from={level} />
    </>
  );
}
