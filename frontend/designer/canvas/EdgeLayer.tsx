// Edges are drawn together, not one by one by React Flow, since each curve and label keeps clear of the others.
import { memo, useMemo } from "react";
import { type Box, type Link, labelWidth, routeEdges } from "../../graph/geometry";
import { boundsOf } from "../document/placement";
import { type Edge, isOpenSwarm, kindOf, type Level, levelPlace, nodesOf, pathOf, readEdges } from "../document/team";
import type { Mapping } from "../document/value";
import { checks } from "../state/checks";
import { editEdge } from "../state/commands";
import { editor, type Selection, select } from "../state/editor";
import { type Trail, trail } from "../state/trail";

const [LABEL_LIMIT, TWO_LINES] = [136, 36];
const MOST_IMPLIED = 12;
const IMPLIED = -1;

const captionOf = ({ index, kind, label }: Edge): string =>
  label || (index === IMPLIED ? "" : { handoff: "when…", delegate: "delegates", flow: "" }[kind]);

function linkOf(edge: Edge): Link {
  const width = labelWidth(captionOf(edge), LABEL_LIMIT);
  return { from: edge.from, to: edge.to, labelWidth: width, labelHeight: width < LABEL_LIMIT ? undefined : TWO_LINES };
}

const moveKey = (from: string, to: string, kind: string): string => JSON.stringify([from, to, kind]);

/** Of an open swarm's many handoffs, only those that the run took and those of the selected agent are shown. */
function impliedEdges(team: Mapping, level: Level, drawn: Edge[], selection: Selection, moves: Trail["moves"]): Edge[] {
  const agents = [...nodesOf(team)].filter(([, node]) => kindOf(node) === "agent").map(([name]) => name);
  const nameAt = new Map(agents.map((name) => [pathOf(level, name), name]));
  const taken = moves
    .filter(({ kind }) => kind === "handoff")
    .map(({ from, to }) => [nameAt.get(from), nameAt.get(to)]);
  const chosen = selection.kind === "nodes" && selection.names.length === 1 ? selection.names[0] : undefined;
  const offered =
    agents.includes(chosen ?? "") && agents.length <= MOST_IMPLIED ? agents.map((to) => [chosen, to]) : [];
  const seen = new Set(drawn.map(({ from, to, kind }) => moveKey(from, to, kind)));
  return [...taken, ...offered].flatMap(([from, to]) => {
    if (from === undefined || to === undefined || from === to || seen.has(moveKey(from, to, "handoff"))) return [];
    seen.add(moveKey(from, to, "handoff"));
    return [{ index: IMPLIED, from, to, kind: "handoff", label: "" }];
  });
}

const Wire = memo(({ index, path, arrow, look }: { index: number; path: string; arrow: string; look: string }) => (
  <g className={`wire ${look}`}>
    {index !== IMPLIED && <path className="reach nopan" d={path} data-edge={index} />}
    <path className="line" d={path} />
    <path className="head" d={arrow} />
  </g>
));

type LabelProps = Edge & { x: number; y: number; look: string };

const Label = memo(({ x, y, look, ...edge }: LabelProps) => (
  <button
    type="button"
    className={`wire-label nopan ${look}${edge.label ? "" : " blank"}`}
    style={{ transform: `translate(${x}px, ${y}px) translate(-50%, -50%)` }}
    data-edge={edge.index}
    aria-label={`${edge.kind} from ${edge.from} to ${edge.to}: ${captionOf(edge)}`}
    dir="auto"
    onClick={({ detail }) =>
      detail === 1 && edge.label ? select({ kind: "edge", index: edge.index }) : editEdge(edge.index)
    }
  >
    <span>{captionOf(edge).slice(0, 300)}</span>
  </button>
));

function OpenSwarm({ team, boxes }: { team: Mapping; boxes: ReadonlyMap<string, Box> }) {
  const agents = [...nodesOf(team)].flatMap(([name, node]) => (kindOf(node) === "agent" && boxes.get(name)) || []);
  if (agents.length < 2) return null;
  const { x, y, width, height } = boundsOf(agents, 30);
  return (
    <div className="open-swarm" style={{ transform: `translate(${x}px, ${y}px)`, width, height }}>
      <span>Open swarm: any agent may hand off to any other</span>
    </div>
  );
}

export function EdgeLayer({ team, level, boxes }: { team: Mapping; level: Level; boxes: ReadonlyMap<string, Box> }) {
  const selection = editor.use((state) => state.selection);
  const moves = trail.use((state) => state.moves);
  const within = checks.use((state) => state.within);
  const routed = useMemo(() => {
    const drawn = readEdges(team.get("edges"));
    const edges = isOpenSwarm(team) ? [...drawn, ...impliedEdges(team, level, drawn, selection, moves)] : drawn;
    const links = edges.map(linkOf);
    const routes = routeEdges(boxes, links);
    return edges.flatMap((edge, order) => (routes[order] ? [{ edge, order, route: routes[order] }] : []));
  }, [team, level, boxes, selection, moves]);

  const taken = new Set(moves.map(({ from, to, kind }) => moveKey(from, to, kind)));
  const lookOf = ({ index, from, to, kind }: Edge) =>
    [
      kind,
      index === IMPLIED && "implied",
      selection.kind === "edge" && selection.index === index && "selected",
      selection.kind === "nodes" && selection.names.includes(from) && "leaving",
      taken.has(moveKey(pathOf(level, from), pathOf(level, to), kind)) && "taken",
      within.get(JSON.stringify([...levelPlace(level), "edges", index])),
    ]
      .filter(Boolean)
      .join(" ");

  return (
    <>
      {isOpenSwarm(team) && <OpenSwarm team={team} boxes={boxes} />}
      <svg className="wires" aria-hidden="true">
        {routed.map(({ edge, order, route }) => (
          <Wire key={order} index={edge.index} path={route.path} arrow={route.arrow} look={lookOf(edge)} />
        ))}
      </svg>
      {routed
        .filter(({ edge }) => captionOf(edge))
        .map(({ edge, order, route }) => (
          <Label key={order} {...edge} {...route.label} look={lookOf(edge)} />
        ))}
    </>
  );
}
