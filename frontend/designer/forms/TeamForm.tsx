import { entryOf, GUARD_LISTS, isOpenSwarm, kindOf, levelPlace, NODE_KINDS, nodesOf } from "../document/team";
import { asText, getIn, isMapping, mapping, type Place } from "../document/value";
import { namedOptions, Segments, SelectField } from "../fields/Chosen";
import { Fold, Group } from "../fields/Field";
import { KEPT_TEXT, TextField } from "../fields/Typed";
import { oneNode, put, useLevel, useTeam, useValue } from "../state/editor";
import { open } from "../state/reveal";
import { ModelField, ModelSettings } from "./ModelFields";
import { Dot, Pane } from "./Pane";
import { TeamTools } from "./ToolChips";
import { Guards } from "./values/Guards";
import { Inputs } from "./values/Inputs";
import { Variables } from "./values/Variables";

const OUTPUTS = [
  ["last", "The last reply"],
  ["conversation", "All that its agents said to the person"],
  ["document", "A document with every turn"],
  ["node", "The last reply of one node"],
] as const;

function Output({ place, names }: { place: Place; names: string[] }) {
  const output = useValue(place);
  const choose = (kind: string) =>
    put(place, kind === "node" ? mapping({ node: names.at(-1) ?? "" }) : kind === "last" ? undefined : kind);
  return (
    <>
      <SelectField
        place={place}
        label="Output"
        value={isMapping(output) ? "node" : asText(output) || "last"}
        options={OUTPUTS}
        onChange={choose}
      />
      {getIn(output, ["node"]) !== undefined && (
        <SelectField place={[...place, "node"]} label="Which node" options={namedOptions(names)} />
      )}
    </>
  );
}

function Members({ place }: { place: Place }) {
  const nodes = [...nodesOf(useTeam())];
  if (nodes.length === 0) return null;
  return (
    <Group place={place} label="Members">
      <div className="row chips members">
        {nodes.map(([name, node]) => (
          <button
            key={name}
            type="button"
            className="chip"
            title={NODE_KINDS[kindOf(node)]}
            onClick={() => open(oneNode(name))}
          >
            <Dot name={name} /> <bdi className="truncate">{name}</bdi>
          </button>
        ))}
      </div>
    </Group>
  );
}

export function TeamForm() {
  const [team, level] = [useTeam(), useLevel()];
  const place = levelPlace(level);
  const at = (key: string) => [...place, key];
  const names = [...nodesOf(team).keys()];
  const isNested = level.length > 0;
  const around = isNested ? level.slice(0, -1) : undefined;
  const limits = (
    <button type="button" className="link-button" onClick={() => open({ kind: "limits" })}>
      Its limits
    </button>
  );
  return (
    <Pane title={isNested ? <bdi>{level.at(-1)}</bdi> : "Team"} actions={isNested && limits}>
      {(!isNested || team.has("name")) && (
        <TextField place={at("name")} label="Team name" codec={isNested ? undefined : KEPT_TEXT} />
      )}
      <TextField place={at("description")} label="Description" rows={2} placeholder="What this team is for" />
      <ModelField place={place} from={around} />
      <Group
        place={at("handoffs")}
        label="Who may hand off to whom"
        help={isOpenSwarm(team) ? "Agents choose by each other’s descriptions. No edges are needed." : undefined}
      >
        <Segments
          value={isOpenSwarm(team) ? "any" : "drawn"}
          options={[
            ["drawn", "Along drawn edges"],
            ["any", "Anyone to anyone"],
          ]}
          onChange={(mode) => put(at("handoffs"), mode === "any" ? mode : undefined)}
        />
      </Group>
      {names.length > 0 && (
        <SelectField
          place={at("entry")}
          label="Entry: who gets the task"
          value={entryOf(team)}
          options={namedOptions(names)}
        />
      )}
      <Members place={at("nodes")} />
      <TeamTools />
      <Fold title="Inputs" place={place} keys={["inputs"]}>
        <Inputs />
      </Fold>
      <Fold title="State" place={place} keys={["state"]}>
        <Variables place={at("state")} />
      </Fold>
      <Fold title="Guards" place={place} keys={[...GUARD_LISTS]}>
        <Guards />
      </Fold>
      <Fold title="Output and ending" place={place} keys={["output", "stop_phrase"]}>
        <Output place={at("output")} names={names} />
        <TextField
          place={at("stop_phrase")}
          label="Stop phrase"
          placeholder="TERMINATE"
          help="A reply that ends with it completes the team."
        />
      </Fold>
      {!isNested && (
        <Fold title="Name for programs" place={place} keys={["slug"]}>
          <TextField
            place={at("slug")}
            label="Slug"
            placeholder="airline-desk"
            help="Once published, it stands for the team’s id in the API, and is its name as a model."
          />
        </Fold>
      )}
      <ModelSettings place={place} from={around} />
    </Pane>
  );
}
