import type { ComponentProps } from "react";
import { levelPlace, nodesOf, readEdges, teamAt } from "../document/team";
import { editor, useTeam, useValue } from "../state/editor";
import { EdgeForm } from "./EdgeForm";
import { LimitsForm } from "./LimitsForm";
import { NodeForm, NodesForm } from "./NodeForm";
import { TeamForm } from "./TeamForm";
import { ToolForm } from "./ToolForm";

function SelectedEdge({ index }: { index: number }) {
  const edge = readEdges(useTeam().get("edges"))[index];
  return edge ? <EdgeForm edge={edge} /> : <TeamForm />;
}

function SelectedNodes({ names }: { names: readonly string[] }) {
  const [name = ""] = names;
  const exists = editor.use(({ draft, level }) => nodesOf(teamAt(draft, level)).has(name));
  if (names.length > 1) return <NodesForm names={names} />;
  return exists ? <NodeForm name={name} /> : <TeamForm />;
}

function SelectedTool({ selection }: ComponentProps<typeof ToolForm>) {
  const exists = useValue([...levelPlace(selection.owner), "tools", selection.name]) !== undefined;
  return exists ? <ToolForm selection={selection} /> : <TeamForm />;
}

function Form() {
  const selection = editor.use((state) => state.selection);
  switch (selection.kind) {
    case "team":
      return <TeamForm />;
    case "limits":
      return <LimitsForm />;
    case "nodes":
      return <SelectedNodes names={selection.names} />;
    case "edge":
      return <SelectedEdge index={selection.index} />;
    case "tool":
      return <SelectedTool selection={selection} />;
  }
}

export function Side() {
  return (
    <section className="panel side" aria-label="Form">
      <Form key={editor.use(({ opened }) => opened)} />
    </section>
  );
}
