import { useState } from "react";
import { counted } from "../canvas/NodeCard";
import { countMentions, nodeNameProblem, renameNode, rewriteMentions } from "../document/references";
import { entryOf, isGuard, kindOf, levelPlace, NODE_KINDS, nodePlace, teamAt } from "../document/team";
import { EditButton } from "../fields/EditButton";
import { Field } from "../fields/Field";
import { NameInput } from "../fields/NameInput";
import { ProblemsAt } from "../fields/Problems";
import { TextField } from "../fields/Typed";
import { deleteSelected, duplicateSelected } from "../state/commands";
import { edit, editor, oneNode, put, useLevel, useValue } from "../state/editor";
import { AgentFields } from "./AgentFields";
import { Dot, Pane } from "./Pane";
import { HumanStepFields, NestedTeamFields, ReplyFields, ToolStepFields } from "./StepFields";
import { GuardNotes } from "./values/Guards";

const FIELDS = {
  agent: AgentFields,
  team: NestedTeamFields,
  tool: ToolStepFields,
  human: HumanStepFields,
  reply: ReplyFields,
};
/** The names that new nodes get are ordinary words in any prompt. */
const PLACEHOLDER = /^(agent|team|reply|guard)$/;

function Mentions({ from, to }: { from: string; to: string }) {
  const level = useLevel();
  const count = editor.use(({ draft }) => countMentions(draft, level, from));
  const [isDone, setDone] = useState(false);
  if (count === 0 || isDone) return null;
  const rewrite = () => {
    edit((draft) => rewriteMentions(draft, level, from, to));
    setDone(true);
  };
  return (
    <p className="field-problem warning">
      Prompts and descriptions still say <bdi className="named">{from}</bdi> ({counted(count, "time")}).{" "}
      <EditButton className="link-button fix" onClick={rewrite}>
        Change them too
      </EditButton>
    </p>
  );
}

function NameField({ name }: { name: string }) {
  const level = useLevel();
  const [renamed, setRenamed] = useState({ from: name, to: name });
  // Undo may put another node in this form, or take the rename back.
  const former = renamed.to === name ? renamed.from : name;
  return (
    <Field place={nodePlace(level, name)} label="Name" checked={false}>
      {(control) => (
        <>
          <NameInput
            {...control}
            holder={[...levelPlace(level), "nodes"]}
            name={name}
            rename={(draft, from, to) => renameNode(draft, level, from, to)}
            refuse={nodeNameProblem}
            selectionFor={oneNode}
            onRenamed={(from, to) => setRenamed({ from, to })}
          />
          {former !== name && !PLACEHOLDER.test(former) && <Mentions key={former} from={former} to={name} />}
        </>
      )}
    </Field>
  );
}

function SelectionActions() {
  return (
    <>
      <EditButton onClick={duplicateSelected}>Duplicate</EditButton>
      <EditButton onClick={deleteSelected}>Delete</EditButton>
    </>
  );
}

export function NodeForm({ name }: { name: string }) {
  const level = useLevel();
  const place = nodePlace(level, name);
  const kind = kindOf(useValue(place));
  const isEntry = editor.use(({ draft }) => entryOf(teamAt(draft, level)) === name);
  const judges = editor.use(({ draft }) => isGuard(teamAt(draft, level), name));
  const Fields = FIELDS[kind];
  const actions = (
    <>
      {!isEntry && !judges && (
        <EditButton onClick={() => put([...levelPlace(level), "entry"], name)}>Make entry</EditButton>
      )}
      <SelectionActions />
    </>
  );
  return (
    <Pane
      title={
        <>
          <Dot name={name} /> {NODE_KINDS[kind]}
        </>
      }
      actions={actions}
    >
      {judges && <GuardNotes name={name} />}
      <NameField name={name} />
      <TextField
        place={[...place, "description"]}
        label="What teammates are told about it"
        rows={1}
        placeholder="What it is good for, in a sentence"
      />
      <Fields name={name} />
      <ProblemsAt place={place} />
    </Pane>
  );
}

export function NodesForm({ names }: { names: readonly string[] }) {
  return (
    <Pane title={counted(names.length, "node")} actions={<SelectionActions />}>
      <div className="row chips">
        {names.map((name) => (
          <span key={name} className="chip">
            <Dot name={name} /> <bdi>{name}</bdi>
          </span>
        ))}
      </div>
      <p className="muted">Drag one to move them all.</p>
    </Pane>
  );
}
