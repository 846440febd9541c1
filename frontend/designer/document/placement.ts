// Where the boxes of one level are.
import { type Box, NODE_HEIGHT, NODE_WIDTH, type Point } from "../../graph/geometry";
import { END, nodesOf, readEdges } from "./team";
import { asList, asMapping, type Mapping, type Value } from "./value";

const END_SIZE = { width: 76, height: 36 };
/** In a layout END has the room of a node, and its small box is in the middle of that. */
const END_INSET = { x: (NODE_WIDTH - END_SIZE.width) / 2, y: (NODE_HEIGHT - END_SIZE.height) / 2 };
const [COLUMN, ROW, WIDEST_ROW, GAP] = [460, 250, 4, 40];

const isOnCanvas = (value: Value | undefined): value is number => typeof value === "number" && Math.abs(value) < 1e9;

function pointOf(value: Value | undefined): Point | undefined {
  const [x, y] = asList(value);
  return isOnCanvas(x) && isOnCanvas(y) ? { x, y } : undefined;
}

/** The first empty place in a pyramid under `top`, so that three new agents make a triangle. */
export function freeSpot(boxes: readonly Point[], top: Point = boxes[0] ?? { x: 0, y: 0 }): Point {
  const isFree = ({ x, y }: Point) =>
    boxes.every((box) => Math.abs(box.x - x) >= NODE_WIDTH + GAP || Math.abs(box.y - y) >= NODE_HEIGHT + GAP);
  for (let row = 0; ; row++) {
    const count = Math.min(row + 1, WIDEST_ROW);
    const spots = Array.from({ length: count }, (_, column) => ({
      x: top.x + (column - (count - 1) / 2) * COLUMN,
      y: top.y + row * ROW,
    }));
    const spot = spots.find(isFree);
    if (spot) return spot;
  }
}

/** A box for each node in order, and last one for END if an edge leads there. */
export function boxesOf(team: Mapping): Map<string, Box> {
  const layout = asMapping(team.get("layout"));
  const names = [...nodesOf(team).keys()];
  const placed = names.flatMap((name) => pointOf(layout.get(name)) ?? []);
  const place = (top?: Point) => placed[placed.push(freeSpot(placed, top)) - 1] as Point;
  const boxes = new Map<string, Box>(names.map((name) => [name, pointOf(layout.get(name)) ?? place()]));
  const last = readEdges(team.get("edges")).findLast(({ to }) => to === END);
  if (last && !boxes.has(END)) {
    const source = boxes.get(last.from);
    const corner = pointOf(layout.get(END)) ?? place(source && { x: source.x + COLUMN, y: source.y });
    boxes.set(END, { x: corner.x + END_INSET.x, y: corner.y + END_INSET.y, ...END_SIZE });
  }
  return boxes;
}

/** What a layout holds for a box at this point. */
export const layoutEntry = (name: string, { x, y }: Point): number[] =>
  (name === END ? [x - END_INSET.x, y - END_INSET.y] : [x, y]).map(Math.round);

export function boundsOf(boxes: readonly Box[], margin = 0): Required<Box> {
  const x = Math.min(...boxes.map((box) => box.x)) - margin;
  const y = Math.min(...boxes.map((box) => box.y)) - margin;
  const right = Math.max(...boxes.map((box) => box.x + (box.width ?? NODE_WIDTH))) + margin;
  const bottom = Math.max(...boxes.map((box) => box.y + (box.height ?? NODE_HEIGHT))) + margin;
  return { x, y, width: right - x, height: bottom - y };
}

export function nodeAt(boxes: ReadonlyMap<string, Box>, { x, y }: Point): string | undefined {
  return [...boxes].findLast(([, box]) => {
    const around = boundsOf([box], 12);
    return x > around.x && x < around.x + around.width && y > around.y && y < around.y + around.height;
  })?.[0];
}
