import type { ReactNode } from "react";
import { repointTool } from "../document/references";
import { levelPlace } from "../document/team";
import { asMapping, asText, type Place } from "../document/value";
import { CheckField, namedOptions, Segments, SelectField } from "../fields/Chosen";
import { EditButton } from "../fields/EditButton";
import { Field, Group } from "../fields/Field";
import { LongText } from "../fields/LongText";
import { NameInput } from "../fields/NameInput";
import { Rows } from "../fields/Rows";
import { SchemaField } from "../fields/SchemaField";
import { type Codec, JSON_TEXT, KEPT_TEXT, listOf, TextField } from "../fields/Typed";
import { page } from "../page";
import { edit, oneNode, put, type Selection, TEAM, useValue } from "../state/editor";
import { open } from "../state/reveal";
import { TOOL_KINDS, type ToolKind, toolKinds, withToolKind } from "../state/tools";
import { Pane } from "./Pane";
import { ToolTrial } from "./ToolTrial";

const METHODS = namedOptions(["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"]);
const NAMES = listOf(",", ", ");
/** An empty list would offer none of the server's tools, and an empty box means all of them. */
const ONLY: Codec = { ...NAMES, store: (text) => (text.trim() ? NAMES.store(text) : undefined) };

function Http({ place }: { place: Place }) {
  const method = asText(useValue([...place, "method"])).toUpperCase() || "GET";
  const help = (
    <>
      {"{parameter} and {secret.NAME}"} are filled in here, in headers and in the body.{" "}
      <a href="/secrets/">Your secrets</a>: {page.secrets.join(", ") || "none yet"}.
    </>
  );
  return (
    <>
      <SelectField place={[...place, "method"]} label="Method" value={method} options={METHODS} />
      <TextField
        place={[...place, "url"]}
        label="URL"
        codec={KEPT_TEXT}
        code
        placeholder="https://example.com/search?q={query}"
        help={help}
      />
      <Rows place={[...place, "headers"]} label="Headers" noun="header" placeholder="Value" />
      <TextField
        place={[...place, "body"]}
        label="Body"
        codec={JSON_TEXT}
        rows={2}
        code
        placeholder={'{"query": "{query}"}'}
        help="JSON, or plain text."
      />
    </>
  );
}

const FIELDS: Record<ToolKind, (props: { place: Place }) => ReactNode> = {
  fixed: ({ place }) => (
    <TextField
      place={[...place, "reply"]}
      label="Reply"
      rows={3}
      help="{parameter} is filled in with what the model gave."
    />
  ),
  http: Http,
  python: ({ place }) => (
    <LongText
      place={[...place, "code"]}
      label="Code"
      title="The tool’s code"
      codec={KEPT_TEXT}
      code
      placeholder="amount * 0.92"
      help="The parameters are variables, and the last expression is the result. It has no files and no network."
    />
  ),
  mcp: ({ place }) => (
    <>
      <TextField
        place={[...place, "server"]}
        label="Server"
        codec={KEPT_TEXT}
        suggestions={page.servers}
        help="One that an admin has set up."
      />
      <TextField
        place={[...place, "only"]}
        label="Only these of its tools"
        codec={ONLY}
        placeholder="all of them"
        help="Separated by commas."
      />
    </>
  ),
};

export function ToolForm({ selection }: { selection: Extract<Selection, { kind: "tool" }> }) {
  const { owner, name, usedBy } = selection;
  const holder = [...levelPlace(owner), "tools"];
  const place = [...holder, name];
  const tool = asMapping(useValue(place));
  const kind = toolKinds.find((each) => each === tool.get("kind"));
  const Fields = kind && FIELDS[kind];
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
          />
        )}
      </Field>
      <TextField place={[...place, "description"]} label="What the model is told about it" rows={1} />
      <Group place={[...place, "kind"]} label="Kind">
        <Segments
          value={kind ?? ""}
          options={toolKinds.map((each) => [each, TOOL_KINDS[each].title])}
          onChange={(to) => put(place, withToolKind(tool, to))}
        />
      </Group>
      {kind !== "mcp" && <SchemaField place={[...place, "parameters"]} label="Parameters" noun="parameter" />}
      {Fields && <Fields place={place} />}
      <CheckField
        place={[...place, "approval"]}
        label="Ask a person first"
        help="The run waits until they approve, change or refuse the call."
      />
      <CheckField
        place={[...place, "repeatable"]}
        label="Safe to run twice"
        help="After a crash it runs again without asking."
      />
      {page.canEdit && <ToolTrial name={name} tool={tool} />}
    </Pane>
  );
}
