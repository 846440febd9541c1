import { entryOf, GUARD_LISTS, type GuardList, guardsOf, kindOf, levelPlace, nodesOf } from "../../document/team";
import { asList, asText, getIn, type Place, placeKey } from "../../document/value";
import { namedOptions, SelectField } from "../../fields/Chosen";
import { EditButton } from "../../fields/EditButton";
import { Group } from "../../fields/Field";
import { type Choice, Picker } from "../../fields/Picker";
import { ProblemsAt } from "../../fields/Problems";
import { TextField } from "../../fields/Typed";
import { addGuard } from "../../state/commands";
import { oneNode, put, useLevel, useTeam, useValue } from "../../state/editor";
import { open, reveal } from "../../state/reveal";
import { Dot } from "../Pane";
import { ConditionFields, type Subjects } from "./ConditionFields";

const STAGES: Record<GuardList, { label: string; add: string; checks: string }> = {
  input_guards: {
    label: "On each message",
    add: "+ Guard the messages",
    checks: "each message before the team gets it",
  },
  output_guards: { label: "On the output", add: "+ Guard the output", checks: "the output before anyone is shown it" },
};

const SUBJECTS: Subjects = [
  ["field", "If a field of its JSON reply…"],
  ["reply", "If its reply…"],
  ["value", "If a value of the run…"],
];

function Guard({ list, index, judges }: { list: Place; index: number; judges: string[] }) {
  const place = [...list, index];
  const guards = asList(useValue(list));
  const node = asText(getIn(guards[index], ["node"]));
  return (
    <div className="guard-row stack" data-place={placeKey(place)}>
      <SelectField
        place={[...place, "node"]}
        label="Judged by"
        options={namedOptions(judges)}
        actions={
          <span className="links">
            <button type="button" className="link-button" onClick={() => open(oneNode(node))}>
              Open it
            </button>
            <EditButton onClick={() => put(guards.length > 1 ? place : list, undefined)}>Remove the guard</EditButton>
          </span>
        }
      />
      <ConditionFields place={[...place, "pass_if"]} label="Passes" subjects={SUBJECTS} node={node} />
      <TextField
        place={[...place, "reply"]}
        label="Reply when it blocks"
        rows={1}
        fills="text"
        placeholder="Sorry, I cannot help with that."
      />
      <ProblemsAt place={place} />
    </div>
  );
}

function Stage({ list }: { list: GuardList }) {
  const team = useTeam();
  const place = [...levelPlace(useLevel()), list];
  const judges = [...nodesOf(team)]
    .filter(([, node]) => ["agent", "tool"].includes(kindOf(node)))
    .map(([name]) => name);
  const choices = (): Choice[] => [
    { label: "A new agent", hint: "answers yes or no", pick: () => addGuard(list) },
    ...judges
      .filter((name) => name !== entryOf(team))
      .map((name) => ({ label: name, mark: <Dot name={name} />, pick: () => addGuard(list, name) })),
  ];
  return (
    <Group place={place} label={STAGES[list].label}>
      {[...asList(team.get(list)).keys()].map((index) => (
        <Guard key={index} list={place} index={index} judges={judges} />
      ))}
      <Picker label={STAGES[list].add} choices={choices} />
    </Group>
  );
}

export function Guards() {
  return (
    <>
      <span className="help">A guard is a node that judges. If it says no, or cannot answer, the run is blocked.</span>
      {GUARD_LISTS.map((list) => (
        <Stage key={list} list={list} />
      ))}
    </>
  );
}

/** In the form of a node that is a guard. */
export function GuardNotes({ name }: { name: string }) {
  const at = levelPlace(useLevel());
  return guardsOf(useTeam())
    .filter(({ node }) => node === name)
    .map(({ list, index }) => (
      <p key={`${list} ${index}`} className="notice">
        This guard checks {STAGES[list].checks}.{" "}
        <button type="button" className="link-button" onClick={() => reveal([...at, list, index])}>
          When it passes
        </button>
      </p>
    ));
}
