import { holds, overlap, type Point, type Rect } from "./curves";

const CELL = 160;
const CLEARANCE = 16;
const NOTHING: Rect[] = [];

const cellAt = (column: number, row: number): number => column * 65_536 + row;

function cellsOf({ x, y, halfWidth, halfHeight }: Rect): number[] {
  const cells = [];
  const [across, down] = [halfWidth + CLEARANCE, halfHeight + CLEARANCE];
  for (let column = Math.floor((x - across) / CELL); column * CELL <= x + across; column++) {
    for (let row = Math.floor((y - down) / CELL); row * CELL <= y + down; row++) cells.push(cellAt(column, row));
  }
  return cells;
}

/** The rectangles placed so far, filed by area: every edge is routed again in each frame of a drag. */
export class Ground {
  private readonly cells = new Map<number, Rect[]>();

  constructor(rects: Iterable<Rect>) {
    for (const rect of rects) this.add(rect);
  }

  add(rect: Rect): void {
    for (const cell of cellsOf(rect)) this.cells.set(cell, [...(this.cells.get(cell) ?? NOTHING), rect]);
  }

  /** Whether the point is in or beside a rectangle other than these two. */
  blocks(point: Point, from: Rect, to: Rect): boolean {
    const near = this.cells.get(cellAt(Math.floor(point.x / CELL), Math.floor(point.y / CELL))) ?? NOTHING;
    return near.some((rect) => rect !== from && rect !== to && holds(rect, point, CLEARANCE));
  }

  /** The area of the largest overlap. */
  covered(rect: Rect): number {
    let most = 0;
    for (const cell of cellsOf(rect)) {
      for (const other of this.cells.get(cell) ?? NOTHING) most = Math.max(most, overlap(rect, other));
    }
    return most;
  }
}
