import { repointTool } from "../document/references";
import { levelPlace } from "../document/team";
import { asMapping, placeKey } from "../document/value";
import { CheckField, Segments } from "../fields/Chosen";
import { EditButton } from "../fields/EditButton";
import { Field, Fold, Group } from "../fields/Field";
import { NameInput } from "../fields/NameInput";
import { Rows } from "../fields/Rows";
import { SchemaField } from "../fields/SchemaField";
import { LITERAL, NUMBER, TextField } from "../fields/Typed";
import { page } from "../page";
import { edit, oneNode, put, type Selection, TEAM, useValue } from "../state/editor";
import { open } from "../state/reveal";
import { keepSpares, moveSpares } from "../state/spares";
import { withToolKind } from "../state/tools";
import { Approvers } from "./Approvers";
import { Pane } from "./Pane";
import { ToolControl } from "./ToolControl";
import { ToolTrial } from "./ToolTrial";
import { SaveAsField } from "./values/Variables";

export function ToolForm({ selection }: { selection: Extract<Selection, { kind: "tool" }> }) {
  const { owner, name, usedBy } = selection;
  const holder = [...levelPlace(owner), "tools"];
  const place = [...holder, name];
  const tool = asMapping(useValue(place));
  const kindNamed = (wanted: unknown) => page.toolKinds.find((each) => each.kind === wanted);
  const kind = kindNamed(tool.get("kind"));
  const changeKind = (wanted: string) => {
    const to = kindNamed(wanted);
    const spare = keepSpares(placeKey(place), tool, kind?.controls.map(({ key }) => key) ?? []);
    if (to) put(place, withToolKind(tool, to, spare));
  };
  const back = () => open(usedBy === undefined ? TEAM : oneNode(usedBy));
  const remove = () => {
    edit((draft) => repointTool(draft, owner, name));
    back();
  };
  const actions = (
    <>
      <button type="button" className="link-button truncate" onClick={back}>
        ← <bdi>{usedBy ?? "Team"}</bdi>
      </button>
      <EditButton onClick={remove}>Delete</EditButton>
    </>
  );
  return (
    <Pane title="Tool" actions={actions}>
      <Field place={place} label="Name">
        {(control) => (
          <NameInput
            {...control}
            holder={holder}
            name={name}
            rename={(draft, from, to) => repointTool(draft, owner, from, to)}
            selectionFor={(to) => ({ ...selection, name: to })}
            onRenamed={(_, to) => moveSpares(placeKey(place), placeKey([...holder, to]))}
          />
        )}
      </Field>
      <TextField place={[...place, "description"]} label="What the model is told about it" rows={1} />
      <Group place={[...place, "kind"]} label="Kind">
        <Segments
          value={kind?.kind ?? ""}
          options={page.toolKinds.map((each) => [each.kind, each.title])}
          onChange={changeKind}
        />
      </Group>
      {!["mcp", "documents", "installed"].includes(kind?.kind ?? "") && (
        <SchemaField place={[...place, "parameters"]} label="Parameters" noun="parameter" />
      )}
      {kind?.controls.map((control) => (
        <ToolControl key={`${kind.kind} ${control.key}`} tool={place} control={control} />
      ))}
      <CheckField
        place={[...place, "approval"]}
        label="Ask a person first"
        help="The run waits until they approve, change or refuse the call."
      />
      <Approvers place={place} />
      {(tool.get("approval") === true || tool.has("approval_timeout")) && (
        <TextField
          place={[...place, "approval_timeout"]}
          label="Seconds to approve it in"
          codec={NUMBER}
          placeholder="No deadline"
          help="After that the call is refused, and the run goes on. An hour is 3600, and a day 86400."
        />
      )}
      <CheckField
        place={[...place, "repeatable"]}
        label="Safe to run twice"
        help="Its calls can run side by side, and after a crash it runs again without asking."
      />
      <Fold title="Values from the run, and state" place={place} keys={["given", "save_as"]}>
        <Rows
          place={[...place, "given"]}
          label="Arguments that the run gives"
          noun="argument"
          placeholder="Value"
          codec={LITERAL}
          fills="text"
          help="Such as {input.customer}. The model is not shown them, and neither it nor an approver can set them."
        />
        <SaveAsField place={place} />
      </Fold>
      {page.canEdit && <ToolTrial name={name} tool={tool} />}
    </Pane>
  );
}
