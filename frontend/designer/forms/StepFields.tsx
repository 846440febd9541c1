// The forms of the nodes that are not agents.
import { counted } from "../canvas/NodeCard";
import { propertiesOf } from "../document/schema";
import { nodePlace, nodesOf, toolsAt } from "../document/team";
import { asMapping, asText, getIn, type Mapping, type Place, setIn } from "../document/value";
import { CheckField, namedOptions, SelectField } from "../fields/Chosen";
import { Picker } from "../fields/Picker";
import { Rows } from "../fields/Rows";
import { KEPT_TEXT, LITERAL, listOf, TextField } from "../fields/Typed";
import { edit, editor, TEAM, useLevel, useValue } from "../state/editor";
import { open } from "../state/reveal";
import { toolNames } from "../state/tools";
import { Approvers } from "./Approvers";
import { Connections } from "./Connections";
import { newToolChoices, ToolChip } from "./ToolChips";
import { SaveAsFold } from "./values/Variables";

const LINES = listOf("\n");

export function JoinField({ place }: { place: Place }) {
  return (
    <CheckField
      place={[...place, "join"]}
      label="Wait for all branches"
      help="It starts once, when every branch that can reach it has."
    />
  );
}

export function ToolStepFields({ name }: { name: string }) {
  const level = useLevel();
  const draft = editor.use((state) => state.draft);
  const place = nodePlace(level, name);
  const tool = asText(getIn(draft, [...place, "tool"]));
  const give = (before: Mapping, chosen: string) => {
    const given = asMapping(getIn(before, [...place, "arguments"]));
    const defined = toolsAt(before, level).get(chosen);
    const supplied = asMapping(getIn(defined, ["given"]));
    const wanted = [...propertiesOf(getIn(defined, ["parameters"])).keys()];
    const blanks = wanted.filter((key) => !given.has(key) && !supplied.has(key));
    return blanks.reduce(
      (next, key) => setIn(next, [...place, "arguments", key], ""),
      setIn(before, [...place, "tool"], chosen),
    );
  };
  return (
    <>
      <SelectField
        place={[...place, "tool"]}
        label="Tool"
        options={namedOptions(toolNames(draft, level))}
        onChange={(chosen) => edit((before) => give(before, chosen))}
      />
      <div className="row chips">
        {toolsAt(draft, level).has(tool) && <ToolChip name={tool} usedBy={name} />}
        <Picker label="+ New tool" choices={() => newToolChoices(name, give)} />
      </div>
      <Rows
        place={[...place, "arguments"]}
        label="Arguments"
        noun="argument"
        placeholder="Value"
        codec={LITERAL}
        fills="text"
        help="{task} is the user’s task, and {last} the output of the node before."
      />
      <Connections name={name} />
      <JoinField place={place} />
      <SaveAsFold place={place} />
    </>
  );
}

export function HumanStepFields({ name }: { name: string }) {
  const place = nodePlace(useLevel(), name);
  return (
    <>
      <TextField
        place={[...place, "prompt"]}
        label="What to ask the person"
        rows={3}
        fills="text"
        placeholder="Is this ready to publish?"
      />
      <TextField
        place={[...place, "choices"]}
        label="Choices"
        codec={LINES}
        rows={2}
        help="One on each line. With none, they type an answer."
      />
      <Approvers place={place} />
      <Connections name={name} />
      <JoinField place={place} />
      <SaveAsFold place={place} />
    </>
  );
}

export function ReplyFields({ name }: { name: string }) {
  const place = nodePlace(useLevel(), name);
  return (
    <>
      <TextField
        place={[...place, "text"]}
        label="What it says"
        codec={KEPT_TEXT}
        rows={3}
        fills="text"
        placeholder="Sorry, that did not work. A colleague will write to you."
        help="It is said as written, with no model."
      />
      <Connections name={name} />
      <JoinField place={place} />
      <SaveAsFold place={place} />
    </>
  );
}

export function NestedTeamFields({ name }: { name: string }) {
  const level = useLevel();
  const place = nodePlace(level, name);
  const { size } = nodesOf(asMapping(useValue(place)));
  return (
    <>
      <div className="field">
        <button type="button" className="button" onClick={() => open(TEAM, [...level, name])}>
          Open the team ({counted(size, "node")}) →
        </button>
        <span className="help">Its members, model, tools and limits are edited inside.</span>
      </div>
      <Connections name={name} />
      <JoinField place={place} />
      <SaveAsFold place={place} />
    </>
  );
}
