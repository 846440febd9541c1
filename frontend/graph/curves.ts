// Curves between rectangles, and how one is drawn as an arrow.

export interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are the centre. */
export interface Rect extends Point {
  halfWidth: number;
  halfHeight: number;
}

export type Curve = (t: number) => Point;

/** The part of a curve that lies between its two boxes. */
export interface Span {
  at: Curve;
  start: number;
  end: number;
}

const ARROW = 10;

export const holds = (rect: Rect, point: Point, margin: number): boolean =>
  Math.abs(point.x - rect.x) < rect.halfWidth + margin && Math.abs(point.y - rect.y) < rect.halfHeight + margin;

export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

export function overlap(a: Rect, b: Rect): number {
  const across = a.halfWidth + b.halfWidth - Math.abs(a.x - b.x);
  const down = a.halfHeight + b.halfHeight - Math.abs(a.y - b.y);
  return across > 0 && down > 0 ? across * down : 0;
}

function cubic(a: Point, b: Point, c: Point, d: Point): Curve {
  return (t) => {
    const s = 1 - t;
    const p = s * s * s;
    const q = 3 * s * s * t;
    const r = 3 * s * t * t;
    const u = t * t * t;
    return { x: p * a.x + q * b.x + r * c.x + u * d.x, y: p * a.y + q * b.y + r * c.y + u * d.y };
  };
}

/** From centre to centre, passing `bend` to the left of the straight line. A wide one sets off sideways. */
export function arc(from: Point, to: Point, bend: number): Curve {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const push = (bend * 4) / 3 / (distance(from, to) || 1);
  const shoulder = Math.abs(bend) > 200 ? 0.05 : 1 / 3;
  const control = (t: number) => ({ x: from.x + dx * t + dy * push, y: from.y + dy * t - dx * push });
  return cubic(from, control(shoulder), control(1 - shoulder), to);
}

export function loop(rect: Rect, lane: number): Curve {
  const [reach, y] = [120 + lane * 50, rect.y - rect.halfHeight - 80 - lane * 56];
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

export function clip(at: Curve, from: Rect, to: Rect): Span {
  const start = crossing(at, from, 0, from === to ? 0.5 : 1, 0);
  return { at, start, end: crossing(at, to, 1, from === to ? 0.5 : start, 3) };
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

export function draw({ at, start, end }: Span): { path: string; arrow: string } {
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
