// A node's edges, in its own form: all that dragging on the canvas does, from the keyboard.
import { Swatch } from "../canvas/Guides";
import {
  type Edge,
  END,
  gatesOf,
  isGuard,
  isOpenSwarm,
  kindOf,
  levelPlace,
  nodePlace,
  nodesOf,
  readEdges,
} from "../document/team";
import { type Place, placeKey } from "../document/value";
import { RemoveButton } from "../fields/EditButton";
import { Group } from "../fields/Field";
import { type Choice, Picker } from "../fields/Picker";
import { ProblemsAt } from "../fields/Problems";
import { Input } from "../fields/Typed";
import { addNode, connect, editEdge } from "../state/commands";
import { put, useLevel, useTeam } from "../state/editor";
import { focusField, open } from "../state/reveal";
import { Dot } from "./Pane";

function EdgeRow({ edge, place }: { edge: Edge; place: Place }) {
  return (
    <div className="edge-row" data-place={placeKey(place)}>
      <div className="row">
        <button
          type="button"
          className="edge-name"
          title="Open this edge"
          onClick={() => open({ kind: "edge", index: edge.index })}
        >
          <Swatch kind={edge.kind} />
          <Dot name={edge.to} />
          <b dir="auto">{edge.to}</b>
          <span className="muted truncate">
            {edge.kind === "flow" ? edge.label || "always" : `${[edge.kind, ...gatesOf(edge)].join(", ")}, when`}
          </span>
        </button>
        <RemoveButton what={`the edge to ${edge.to}`} onClick={() => put(place, undefined)} />
      </div>
      {edge.kind !== "flow" && (
        <Input
          place={[...place, "when"]}
          rows={1}
          fills="text"
          aria-label={`When to pass to ${edge.to}`}
          placeholder="the task needs…"
        />
      )}
      <ProblemsAt place={place} inside />
    </div>
  );
}

export function Connections({ name }: { name: string }) {
  const [team, level] = [useTeam(), useLevel()];
  const edges = readEdges(team.get("edges"));
  const isAgent = kindOf(nodesOf(team).get(name)) === "agent";
  const placeOf = (index: number) => [...levelPlace(level), "edges", index];
  const connectTo = (to: string) => {
    const index = connect(name, to);
    if (isAgent) focusField(placeOf(index));
    else editEdge(index);
  };
  const choices = (): Choice[] => [
    ...[...nodesOf(team).keys()]
      .filter((other) => other !== name && !isGuard(team, other))
      .map((other) => ({ label: other, mark: <Dot name={other} />, pick: () => connectTo(other) })),
    { label: "A new agent", pick: () => addNode("agent", undefined, name) },
    { label: END, hint: "ends this branch", pick: () => editEdge(connect(name, END)) },
  ];
  // A guard only judges, so it has no use for edges.
  if (isGuard(team, name) && !edges.some(({ from, to }) => from === name || to === name)) return null;
  const help = isAgent && isOpenSwarm(team) && "In an open swarm it may also hand off to any other agent.";
  return (
    <Group place={[...nodePlace(level, name), "edges"]} label="Passes on to" className="connections" help={help}>
      {edges
        .filter(({ from }) => from === name)
        .map((edge) => (
          <EdgeRow key={edge.index} edge={edge} place={placeOf(edge.index)} />
        ))}
      <Picker label="+ Connect to…" choices={choices} />
    </Group>
  );
}
