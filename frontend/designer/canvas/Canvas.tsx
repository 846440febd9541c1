import {
  Background,
  ConnectionLineType,
  type OnConnectEnd,
  type OnNodesChange,
  ReactFlow,
  useConnection,
  useReactFlow,
  useViewportStore,
  ViewportPortal,
} from "@xyflow/react";
import { type MouseEvent, useCallback, useRef } from "react";
import { type Box, NODE_HEIGHT, NODE_WIDTH } from "../../graph/geometry";
import { boxesOf, layoutEntry, nodeAt } from "../document/placement";
import { kindOf, type Level, levelPlace, nodePlace, nodesOf, teamAt } from "../document/team";
import { type Mapping, setIn } from "../document/value";
import { onBoardKey } from "../keyboard";
import { page } from "../page";
import { addNode, connect, editEdge } from "../state/commands";
import { change, editor, endGesture, type Selection, select, TEAM, useLevel } from "../state/editor";
import { focusField } from "../state/reveal";
import { MIN_ZOOM, stopFollowing, useCamera } from "./camera";
import { EdgeLayer } from "./EdgeLayer";
import { EmptyTeam, Legend } from "./Guides";
import { type Card, NodeCard } from "./NodeCard";

const NODE_TYPES = { card: NodeCard };
const GRID: [number, number] = [10, 10];

/** From far, a node shows its name alone, and larger. From further, only the selection's edges have labels. */
const rangeAt = (zoom: number) => (zoom < 0.28 ? "far further" : zoom < 0.6 ? "far" : "");

const selectedNames = (selection: Selection) => (selection.kind === "nodes" ? selection.names : []);

let steady: { team?: Mapping; boxes: ReadonlyMap<string, Box> } = { boxes: new Map() };

/** The same Map for as long as no box has moved, so that typing in a form does not draw the canvas again. */
function steadyBoxes(team: Mapping): ReadonlyMap<string, Box> {
  if (team === steady.team) return steady.boxes;
  const [before, boxes] = [[...steady.boxes], boxesOf(team)];
  const stayed = ([name, { x, y }]: [string, Box], at: number) =>
    before[at]?.[0] === name && before[at][1].x === x && before[at][1].y === y;
  steady = { team, boxes: before.length === boxes.size && [...boxes].every(stayed) ? steady.boxes : boxes };
  return steady.boxes;
}

/** React Flow draws a node again only if its object is new, so each is kept for as long as it is right. */
function card(before: Card | undefined, data: Card["data"], box: Box, selected: boolean): Card {
  const same = before?.data.name === data.name && before.data.level === data.level;
  if (same && before.selected === selected && before.position.x === box.x && before.position.y === box.y) return before;
  const size = { width: box.width ?? NODE_WIDTH, height: box.height ?? NODE_HEIGHT };
  return {
    // Ids go into CSS selectors, where a name might not be safe.
    id: String(data.position),
    type: "card",
    data: same ? before.data : data,
    position: { x: box.x, y: box.y },
    ariaLabel: data.name,
    selected,
    measured: size,
    ...size,
  };
}

function useCards(boxes: ReadonlyMap<string, Box>, level: Level): Card[] {
  const selection = editor.use((state) => state.selection);
  const kept = useRef<Card[]>([]);
  const cards = [...boxes].map(([name, box], position) =>
    card(kept.current[position], { name, position, level }, box, selectedNames(selection).includes(name)),
  );
  const same = cards.length === kept.current.length && cards.every((one, index) => one === kept.current[index]);
  if (!same) kept.current = cards;
  return kept.current;
}

const onNodesChange: OnNodesChange<Card> = (changes) => {
  const { draft, level, selection } = editor.get();
  const names = [...steadyBoxes(teamAt(draft, level)).keys()];
  const chosen = new Set(selectedNames(selection));
  let [moved, reselected] = [draft, false];
  for (const one of changes) {
    const name = "id" in one ? names[Number(one.id)] : undefined;
    if (name === undefined) continue;
    if (one.type === "position" && one.position) {
      moved = setIn(moved, [...levelPlace(level), "layout", name], layoutEntry(name, one.position));
    } else if (one.type === "select" && one.selected !== chosen.has(name)) {
      reselected = true;
      chosen[one.selected ? "add" : "delete"](name);
    }
  }
  if (reselected) select(chosen.size > 0 ? { kind: "nodes", names: [...chosen] } : TEAM);
  change(moved, "move");
};

function onPaneClick({ target }: MouseEvent): void {
  if (target instanceof Element && target.closest(".wire-label, .reach")) return;
  select(TEAM);
}

function onFlowClick({ target }: MouseEvent): void {
  const index = target instanceof SVGElement ? target.dataset.edge : undefined;
  if (index !== undefined) select({ kind: "edge", index: Number(index) });
}

function onNodeDoubleClick(_: MouseEvent, { data: { name, level } }: Card): void {
  const isTeam = kindOf(nodesOf(teamAt(editor.get().draft, level)).get(name)) === "team";
  if (isTeam) select(TEAM, [...level, name]);
  else focusField([...nodePlace(level, name), "prompt"]);
}

const onMove = (byUser: unknown) => byUser && stopFollowing();

export function Canvas() {
  const board = useRef<HTMLElement>(null);
  const { screenToFlowPosition } = useReactFlow();
  const level = useLevel();
  const boxes = editor.use(({ draft }) => steadyBoxes(teamAt(draft, level)));
  const cards = useCards(boxes, level);
  const range = useViewportStore(({ transform }) => rangeAt(transform[2]));
  const isConnecting = useConnection(({ inProgress }) => inProgress);
  useCamera(board, boxes.size);

  // Anywhere on a node is a target, and so is the empty canvas, where a new agent appears.
  const onConnectEnd: OnConnectEnd = useCallback(
    (event, { fromNode }) => {
      const { clientX: x, clientY: y } = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
      if (!fromNode || !board.current?.contains(document.elementFromPoint(x, y))) return;
      const source = fromNode.data as Card["data"];
      const point = screenToFlowPosition({ x, y });
      const target = nodeAt(boxesOf(teamAt(editor.get().draft, source.level)), point);
      if (target === undefined) addNode("agent", { x: point.x - 20, y: point.y - NODE_HEIGHT / 2 }, source.name);
      else if (target !== source.name) editEdge(connect(source.name, target));
    },
    [screenToFlowPosition],
  );

  return (
    <section
      className={`board ${range}${isConnecting ? " connecting" : ""}`}
      ref={board}
      aria-label="Canvas"
      tabIndex={-1}
      onKeyDownCapture={onBoardKey}
    >
      <ReactFlow<Card>
        nodes={cards}
        nodeTypes={NODE_TYPES}
        onNodesChange={onNodesChange}
        onNodeDragStart={stopFollowing}
        onNodeDragStop={endGesture}
        onNodeDoubleClick={onNodeDoubleClick}
        onConnectEnd={onConnectEnd}
        onPaneClick={onPaneClick}
        onClick={onFlowClick}
        onMove={onMove}
        nodesDraggable={page.canEdit}
        connectionLineType={ConnectionLineType.Straight}
        connectionRadius={0}
        connectOnClick={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        minZoom={MIN_ZOOM}
        maxZoom={1.6}
        snapGrid={GRID}
        snapToGrid
      >
        <Background gap={20} size={1.6} />
        <ViewportPortal>
          <EdgeLayer level={level} boxes={boxes} />
        </ViewportPortal>
      </ReactFlow>
      {boxes.size === 0 ? <EmptyTeam /> : <Legend nodeCount={boxes.size} />}
    </section>
  );
}
