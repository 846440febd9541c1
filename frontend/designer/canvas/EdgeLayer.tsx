// Edges are drawn together, not one by one by React Flow, since each curve and label keeps clear of the others.
import { useViewportStore } from "@xyflow/react";
import { memo, useMemo } from "react";
import { type Box, LABEL_HEIGHT, type Link, labelWidth, routeEdges } from "../../graph/geometry";
import { boundsOf } from "../document/placement";
import {
  type Edge,
  gatesOf,
  isGuard,
  isOpenSwarm,
  kindOf,
  type Level,
  levelPlace,
  nodesOf,
  pathOf,
  readEdge,
  readEdges,
  teamAt,
} from "../document/team";
import { type Mapping, mapping, placeKey } from "../document/value";
import { checks } from "../state/checks";
import { editEdge } from "../state/commands";
import { editor, type Selection, select, useValue } from "../state/editor";
import { type Trail, trail } from "../state/trail";

const [LABEL_LIMIT, TWO_LINES] = [136, 36];
/** Labels grow as the view shrinks, so that they stay readable. The steps keep a zoom from routing in every frame. */
const scaleAt = (zoom: number): number => Math.min(Math.max(Math.ceil(8.7 / zoom) / 10, 1), MOST_SCALE);
const MOST_SCALE = 2;
/** A larger label holds fewer letters, or it would not fit between two nodes. */
const WIDEST_LABEL = 222;
const limitAt = (scale: number): number => Math.min(LABEL_LIMIT, WIDEST_LABEL / scale);
const MOST_IMPLIED = 12;
const IMPLIED = -1;
const NO_TEAM: Mapping = new Map();

/** An edge with all that does not depend on where its ends are. */
interface Shown extends Edge, Link {
  caption: string;
  look: string;
}

const captionOf = ({ index, kind, label }: Edge): string =>
  label.slice(0, 300) || (index === IMPLIED ? "" : { handoff: "when…", delegate: "delegates", flow: "" }[kind]);

const moveKey = (from: string, to: string, kind: string): string => JSON.stringify([from, to, kind]);

/** Of an open swarm's many handoffs, only those that the run took and those of the selected agent are shown. */
function impliedEdges(
  agents: string[],
  level: Level,
  drawn: Edge[],
  selection: Selection,
  moves: Trail["moves"],
): Edge[] {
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
    return [readEdge(mapping({ from, to }), IMPLIED)];
  });
}

/** The agents of the level if it is an open swarm, and otherwise none. Nobody hands off to a guard. */
function useSwarm(level: Level): string[] {
  const team = editor.use(({ draft }) => (isOpenSwarm(teamAt(draft, level)) ? teamAt(draft, level) : NO_TEAM));
  return useMemo(
    () =>
      [...nodesOf(team)]
        .filter(([name, node]) => kindOf(node) === "agent" && !isGuard(team, name))
        .map(([name]) => name),
    [team],
  );
}

function useShown(level: Level, swarm: string[], scale: number): Shown[] {
  const stored = useValue([...levelPlace(level), "edges"]);
  const selection = editor.use((state) => state.selection);
  const moves = trail.use((state) => state.moves);
  const within = checks.use((state) => state.within);
  return useMemo(() => {
    const drawn = readEdges(stored);
    const taken = new Set(moves.map(({ from, to, kind }) => moveKey(from, to, kind)));
    return [...drawn, ...impliedEdges(swarm, level, drawn, selection, moves)].map((edge) => {
      const { index, from, to, kind } = edge;
      const caption = captionOf(edge);
      const width = labelWidth(caption, limitAt(scale));
      const look = [
        kind,
        index === IMPLIED && "implied",
        edge.isOnFailure && "on-failure",
        edge.isEach && "each",
        selection.kind === "edge" && selection.index === index && "selected",
        selection.kind === "nodes" && selection.names.includes(from) && "leaving",
        taken.has(moveKey(pathOf(level, from), pathOf(level, to), kind)) && "taken",
        within.get(placeKey([...levelPlace(level), "edges", index])),
      ];
      const labelHeight = scale * (width < limitAt(scale) ? LABEL_HEIGHT : TWO_LINES);
      return { ...edge, caption, labelWidth: width * scale, labelHeight, look: look.filter(Boolean).join(" ") };
    });
  }, [stored, level, swarm, selection, moves, within, scale]);
}

const Wire = memo(({ index, path, arrow, look }: { index: number; path: string; arrow: string; look: string }) => (
  <g className={`wire ${look}`}>
    {index !== IMPLIED && <path className="reach nopan" d={path} data-edge={index} />}
    <path className="line" d={path} />
    <path className="head" d={arrow} />
  </g>
));

const Label = memo(({ x, y, scale, edge }: { x: number; y: number; scale: number; edge: Shown }) => (
  <button
    type="button"
    className={`wire-label nopan ${edge.look}${edge.label ? "" : " blank"}`}
    style={{ transform: `translate(${x}px, ${y}px) translate(-50%, -50%) scale(${scale})`, maxWidth: limitAt(scale) }}
    data-edge={edge.index}
    aria-label={`${edge.kind} from ${edge.from} to ${edge.to}: ${[edge.caption, ...gatesOf(edge)].join(", ")}`}
    title={gatesOf(edge).join(", ") || undefined}
    dir="auto"
    // One click leaves the focus here, for Delete. Enter, a double click or a blank label goes on to the form.
    onClick={({ detail }) =>
      detail === 1 && edge.label ? select({ kind: "edge", index: edge.index }) : editEdge(edge.index)
    }
  >
    <span>{edge.caption}</span>
    {gatesOf(edge).length > 0 && (
      <small className="gates">{[edge.condition && "if", edge.run && "tool"].filter(Boolean).join(" + ")}</small>
    )}
  </button>
));

function OpenSwarm({ boxes }: { boxes: Box[] }) {
  const { x, y, width, height } = boundsOf(boxes, 30);
  return (
    <div className="open-swarm" style={{ transform: `translate(${x}px, ${y}px)`, width, height }}>
      <span>Open swarm: any agent may hand off to any other</span>
    </div>
  );
}

export const EdgeLayer = memo(({ level, boxes }: { level: Level; boxes: ReadonlyMap<string, Box> }) => {
  const swarm = useSwarm(level);
  const scale = useViewportStore(({ transform }) => scaleAt(transform[2]));
  const edges = useShown(level, swarm, scale);
  const routed = routeEdges(boxes, edges).flatMap((route, order) =>
    route ? { route, order, edge: edges[order] as Shown } : [],
  );
  return (
    <>
      {swarm.length > 1 && <OpenSwarm boxes={swarm.flatMap((name) => boxes.get(name) ?? [])} />}
      <svg className="wires" aria-hidden="true">
        {routed.map(({ edge, order, route }) => (
          <Wire key={order} index={edge.index} path={route.path} arrow={route.arrow} look={edge.look} />
        ))}
      </svg>
      {routed.map(
        ({ edge, order, route }) =>
          edge.caption && <Label key={order} edge={edge} scale={scale} x={route.label.x} y={route.label.y} />,
      )}
    </>
  );
});
