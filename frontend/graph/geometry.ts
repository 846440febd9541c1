// Where edges run between the boxes of a graph, and where their labels sit. Pure: no DOM and no React.

export const NODE_WIDTH = 240;
export const NODE_HEIGHT = 76;
export const LABEL_HEIGHT = 22;

export interface Point {
  x: number;
  y: number;
}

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
}

export interface Route {
  /** SVG path data of the line, which stops under its arrowhead. */
  path: string;
  /** SVG path data of the arrowhead, to be filled. */
  arrow: string;
  /** The middle of the label. */
  label: Point;
}

interface Rect extends Point {
  halfWidth: number;
  halfHeight: number;
}

type Curve = (t: number) => Point;

/** The part of a curve that lies between its two boxes. */
interface Span {
  at: Curve;
  start: number;
  end: number;
}

const LANE = 76;
const ARROW = 10;
const CLEARANCE = 10;
const DETOURS = [0, 1, -1, 2, -2, 3, -3, 4, -4].map((step) => step * 70);
const LABEL_STOPS = [0.5, 0.38, 0.62, 0.28, 0.72, 0.2, 0.8];
const SAMPLES = 16;

function rectOf({ x, y, width = NODE_WIDTH, height = NODE_HEIGHT }: Box): Rect {
  return { x: x + width / 2, y: y + height / 2, halfWidth: width / 2, halfHeight: height / 2 };
}

const holds = (rect: Rect, point: Point, margin: number): boolean =>
  Math.abs(point.x - rect.x) < rect.halfWidth + margin && Math.abs(point.y - rect.y) < rect.halfHeight + margin;

function overlap(a: Rect, b: Rect): number {
  const across = a.halfWidth + b.halfWidth - Math.abs(a.x - b.x);
  const down = a.halfHeight + b.halfHeight - Math.abs(a.y - b.y);
  return across > 0 && down > 0 ? across * down : 0;
}

function cubic(a: Point, b: Point, c: Point, d: Point): Curve {
  return (t) => {
    const s = 1 - t;
    const [p, q, r, u] = [s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t];
    return { x: p * a.x + q * b.x + r * c.x + u * d.x, y: p * a.y + q * b.y + r * c.y + u * d.y };
  };
}

/** From centre to centre, passing `bend` to the left of the straight line. */
function arc(from: Point, to: Point, bend: number): Curve {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const push = (bend * 4) / 3 / (Math.hypot(dx, dy) || 1);
  const control = (t: number) => ({ x: from.x + dx * t + dy * push, y: from.y + dy * t - dx * push });
  return cubic(from, control(1 / 3), control(2 / 3), to);
}

function loop(rect: Rect, lane: number): Curve {
  const [reach, y] = [120 + lane * 50, rect.y - rect.halfHeight - 80 - lane * 40];
  return cubic(rect, { x: rect.x - reach, y }, { x: rect.x + reach, y }, rect);
}

/** Where the curve crosses the edge of the box, between a `t` inside it and one outside. */
function crossing(at: Curve, rect: Rect, inside: number, outside: number, margin: number): number {
  for (let step = 0; step < 12; step++) {
    const middle = (inside + outside) / 2;
    if (holds(rect, at(middle), margin)) inside = middle;
    else outside = middle;
  }
  return outside;
}

function clip(at: Curve, from: Rect, to: Rect): Span {
  const between = from === to ? 0.5 : 1;
  const start = crossing(at, from, 0, between, 0);
  return { at, start, end: crossing(at, to, 1, from === to ? 0.5 : start, 3) };
}

function crossings(at: Curve, obstacles: Rect[]): number {
  let count = 0;
  for (let step = 1; step < SAMPLES; step++) {
    const point = at(step / SAMPLES);
    if (obstacles.some((rect) => holds(rect, point, CLEARANCE))) count++;
  }
  return count;
}

function cheapest<T>(choices: readonly T[], cost: (choice: T) => number): T {
  let [best, least] = [choices[0] as T, Number.POSITIVE_INFINITY];
  for (const choice of choices) {
    const price = cost(choice);
    if (price === 0) return choice;
    if (price < least) [best, least] = [choice, price];
  }
  return best;
}

/** One bend for each edge between two boxes, all moved aside together if other boxes are in the way. */
function bends(a: Rect, b: Rect, count: number, rects: Rect[]): number[] {
  // Side by side, boxes show each other their short edge, which has room for narrower lanes only.
  const steepness = Math.abs(b.y - a.y) / (Math.hypot(b.x - a.x, b.y - a.y) || 1);
  const lane = LANE * (0.5 + steepness / 2);
  const lanes = Array.from({ length: count }, (_, index) => ((count - 1) / 2 - index) * lane);
  const around = {
    x: (a.x + b.x) / 2,
    y: (a.y + b.y) / 2,
    halfWidth: Math.abs(a.x - b.x) / 2 + 300,
    halfHeight: Math.abs(a.y - b.y) / 2 + 300,
  };
  const obstacles = rects.filter((rect) => rect !== a && rect !== b && overlap(rect, around) > 0);
  const blocked = (detour: number) =>
    lanes.reduce((sum, bend) => sum + crossings(arc(a, b, bend + detour), obstacles), 0);
  const detour = cheapest(DETOURS, blocked);
  return lanes.map((bend) => bend + detour);
}

const pair = ({ x, y }: Point): string => `${x.toFixed(1)} ${y.toFixed(1)}`;

function slope(at: Curve, t: number): Point {
  const [before, after] = [at(t - 0.001), at(t + 0.001)];
  return { x: (after.x - before.x) / 0.002, y: (after.y - before.y) / 0.002 };
}

const moved = (point: Point, along: Point, by: number): Point => ({
  x: point.x + along.x * by,
  y: point.y + along.y * by,
});

function draw({ at, start, end }: Span): Pick<Route, "path" | "arrow"> {
  const [first, tip, third] = [at(start), at(end), (end - start) / 3];
  const [leaving, arriving] = [slope(at, start), slope(at, end)];
  const unit = 1 / (Math.hypot(arriving.x, arriving.y) || 1);
  const base = moved(tip, arriving, -ARROW * unit);
  const wing = (side: number) => moved(base, { x: -arriving.y, y: arriving.x }, side * ARROW * 0.45 * unit);
  const controls = `${pair(moved(first, leaving, third))} ${pair(moved(base, arriving, -third))}`;
  return {
    path: `M${pair(first)}C${controls} ${pair(base)}`,
    arrow: `M${pair(tip)}L${pair(wing(1))}L${pair(wing(-1))}Z`,
  };
}

/** The point of the span nearest its middle where the label covers nothing, which is then added to `taken`. */
function placeLabel({ at, start, end }: Span, width: number, crowded: boolean, taken: Rect[]): Point {
  const spot = (stop: number): Rect => ({
    ...at(start + (end - start) * stop),
    halfWidth: width / 2 + 3,
    halfHeight: LABEL_HEIGHT / 2 + 3,
  });
  if (width === 0) return spot(0.5);
  // Off the middle, the labels of a two-way pair lie at opposite ends and not on each other's line.
  const spots = (crowded ? [0.36, ...LABEL_STOPS] : LABEL_STOPS).map(spot);
  const best = cheapest(spots, (rect) => taken.reduce((sum, other) => sum + overlap(rect, other), 0));
  taken.push(best);
  return best;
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
  const all = [...rects.values()];
  const taken = [...all];
  const routes: (Route | undefined)[] = links.map(() => undefined);
  for (const bundle of bundles(links)) {
    const first = links[bundle[0] as number] as Link;
    const [a, b] = [rects.get(first.from), rects.get(first.to)];
    if (!a || !b) continue;
    const lanes = a === b ? [] : bends(a, b, bundle.length, all);
    bundle.forEach((index, lane) => {
      const { from, labelWidth = 0 } = links[index] as Link;
      const [source, target, side] = from === first.from ? [a, b, 1] : [b, a, -1];
      const span = clip(a === b ? loop(a, lane) : arc(source, target, side * (lanes[lane] ?? 0)), source, target);
      const steep = Math.abs(b.y - a.y) > NODE_HEIGHT * 2;
      const { x, y } = placeLabel(span, labelWidth, bundle.length > 1 && steep, taken);
      routes[index] = { ...draw(span), label: { x, y } };
    });
  }
  return routes;
}

/** About how wide a label's pill is at 12 px, without asking the browser to lay it out. */
export function labelWidth(text: string, limit = 190): number {
  const letters = [...text.slice(0, 60)].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 12 : 6.2), 0);
  return text ? Math.min(letters + 20, limit) : 0;
}
