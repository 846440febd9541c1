// Where edges run between the boxes of a graph, and where their labels sit. Pure: no DOM and no React.
import { arc, clip, distance, draw, loop, type Point, type Rect, type Span } from "./curves";
import { Ground } from "./ground";

export type { Point };

export const NODE_WIDTH = 240;
export const NODE_HEIGHT = 76;
export const LABEL_HEIGHT = 22;

/** `x` and `y` are the top left corner. The size is a node's unless it is given. */
export interface Box extends Point {
  width?: number;
  height?: number;
}

export interface Link {
  from: string;
  to: string;
  /** Zero or missing for an edge with no label. */
  labelWidth?: number;
  labelHeight?: number;
}

export interface Route {
  /** SVG path data of the line, which stops under its arrowhead. */
  path: string;
  /** SVG path data of the arrowhead, to be filled. */
  arrow: string;
  /** The middle of the label. */
  label: Point;
}

const [NARROWEST_LANE, WIDEST_LANE] = [52, 104];
const DETOURS = [0, ...[70, 140, 210, 280, 360, 460].flatMap((detour) => [detour, -detour])];
const LABEL_STOPS = [0.5, 0.38, 0.62, 0.28, 0.72, 0.2, 0.8];
const STAGGERED_STOPS = [0.33, 0.25, ...LABEL_STOPS];
const [SAMPLE_GAP, MOST_SAMPLES] = [45, 40];
const ELBOW_ROOM = 240;

function rectOf({ x, y, width = NODE_WIDTH, height = NODE_HEIGHT }: Box): Rect {
  return { x: x + width / 2, y: y + height / 2, halfWidth: width / 2, halfHeight: height / 2 };
}

/** The first choice that costs nothing, or else the cheapest. */
function cheapest<T>(choices: readonly T[], cost: (choice: T) => number): T {
  let [best, least] = [choices[0] as T, Number.POSITIVE_INFINITY];
  for (const choice of choices) {
    const price = cost(choice);
    if (price === 0) return choice;
    if (price < least) [best, least] = [choice, price];
  }
  return best;
}

function isClear(a: Rect, b: Rect, bend: number, boxes: Ground): boolean {
  const at = arc(a, b, bend);
  const samples = Math.min(Math.ceil((distance(a, b) + Math.abs(bend) * 2) / SAMPLE_GAP), MOST_SAMPLES);
  for (let step = 1; step < samples; step++) if (boxes.blocks(at(step / samples), a, b)) return false;
  return true;
}

/** One bend for each edge between two boxes, all moved aside together if other boxes are in the way. */
function bends(a: Rect, b: Rect, count: number, boxes: Ground, apexes: Point[]): number[] {
  // Side by side, boxes show each other their short edge, which has room for narrower lanes only.
  const steepness = Math.abs(b.y - a.y) / (distance(a, b) || 1);
  const lane = NARROWEST_LANE + (WIDEST_LANE - NARROWEST_LANE) * steepness;
  const lanes = Array.from({ length: count }, (_, index) => ((count - 1) / 2 - index) * lane);
  const cost = (detour: number) => {
    // With no way round, a slight bend at least keeps the edge off those that run straight between the boxes.
    if (!lanes.every((bend) => isClear(a, b, bend + detour, boxes))) return detour === 0 ? 2 : 1;
    if (detour === 0) return 0;
    // Two edges that go round the same boxes are easier to follow on opposite sides.
    const apex = arc(a, b, detour)(0.5);
    return apexes.some((other) => distance(apex, other) < ELBOW_ROOM) ? 0.5 : 0;
  };
  const detour = cheapest(DETOURS, cost);
  if (detour !== 0) apexes.push(arc(a, b, detour)(0.5));
  return lanes.map((bend) => bend + detour);
}

/** The first of the stops along the span where the label covers nothing. It is then added to `taken`. */
function placeLabel({ at, start, end }: Span, link: Link, stops: number[], taken: Ground): Point {
  const { labelWidth = 0, labelHeight = LABEL_HEIGHT } = link;
  const spot = (stop: number): Rect => {
    const { x, y } = at(start + (end - start) * stop);
    return { x, y, halfWidth: labelWidth / 2 + 3, halfHeight: labelHeight / 2 + 3 };
  };
  const best = spot(labelWidth === 0 ? 0.5 : cheapest(stops, (stop) => taken.covered(spot(stop))));
  if (labelWidth > 0) taken.add(best);
  return { x: best.x, y: best.y };
}

/** The links between each two boxes, whichever way they point, by their place in `links`. */
function bundles(links: readonly Link[]): number[][] {
  const found = new Map<string, number[]>();
  links.forEach(({ from, to }, index) => {
    const key = JSON.stringify(from < to ? [from, to] : [to, from]);
    found.set(key, [...(found.get(key) ?? []), index]);
  });
  return [...found.values()];
}

/** A route for each link, in order; undefined where an end has no box. No two links share a curve. */
export function routeEdges(boxes: ReadonlyMap<string, Box>, links: readonly Link[]): (Route | undefined)[] {
  const rects = new Map([...boxes].map(([name, box]) => [name, rectOf(box)]));
  const [obstacles, taken] = [new Ground(rects.values()), new Ground(rects.values())];
  const apexes: Point[] = [];
  const routes: (Route | undefined)[] = links.map(() => undefined);
  const curves: { index: number; span: Span; stops: number[]; length: number }[] = [];
  for (const bundle of bundles(links)) {
    const first = links[bundle[0] as number] as Link;
    const [a, b] = [rects.get(first.from), rects.get(first.to)];
    if (!a || !b) continue;
    const lanes = a === b ? [] : bends(a, b, bundle.length, obstacles, apexes);
    // One above the other, a pair's labels are wider than their lanes, so each lies nearer its own source.
    const stops = bundle.length > 1 && Math.abs(b.y - a.y) > NODE_HEIGHT * 2 ? STAGGERED_STOPS : LABEL_STOPS;
    bundle.forEach((index, lane) => {
      const link = links[index] as Link;
      const [source, target, side] = link.from === first.from ? [a, b, 1] : [b, a, -1];
      const span = clip(a === b ? loop(a, lane) : arc(source, target, side * (lanes[lane] ?? 0)), source, target);
      curves.push({ index, span, stops, length: Math.round(distance(a, b)) });
    });
  }
  // A short edge has the fewest spots for its label, so it chooses first.
  for (const { index, span, stops } of curves.sort((one, other) => one.length - other.length)) {
    routes[index] = { ...draw(span), label: placeLabel(span, links[index] as Link, stops, taken) };
  }
  return routes;
}

/** About how wide a label's pill is at 12 px, without asking the browser to lay it out. */
export function labelWidth(text: string, limit = 190): number {
  const letters = [...text.slice(0, 60)].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 12 : 6.2), 0);
  return text ? Math.min(letters + 20, limit) : 0;
}
