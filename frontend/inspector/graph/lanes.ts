// Where each turn lies on the timeline.
import type { TurnItem } from "../rows";
import { endOf, type Scene, type Turn } from "../state/scene";

/** A stretch inside a turn. With no `to`, it is still going on. */
export interface Mark {
  id: string;
  kind: "tool" | "error" | "wait";
  from: number;
  to?: number;
  label: string;
}

export interface Lane {
  key: string;
  node: string;
  colour: number;
  /** A fan's items that ran side by side lie in thin rows of one lane. */
  rows: number;
  top: number;
  height: number;
  bars: { turn: Turn; marks: Mark[]; row: number }[];
}

export const LANE = 24;
const [THIN_ROW, TALLEST] = [6, 3 * LANE];

/** A lane for each node in the order of first turns, and a further one whenever it works beside itself. */
export function lanesOf(scene: Scene): Lane[] {
  const groups = new Map<string, Turn[][]>();
  for (const turn of [...scene.turns, ...scene.guards].sort((one, other) => one.seq - other.seq)) {
    const key = `${turn.item ? "items" : "turns"}:${turn.node}`;
    const rows = groups.get(key) ?? [];
    const row = rows.find((turns) => isOverBy(turns.at(-1), turn.seq));
    if (row) row.push(turn);
    else groups.set(key, [...rows, [turn]]);
  }
  let bottom = 0;
  const laneOf = (key: string, rows: Turn[][]): Lane => {
    const bars = rows.flatMap((turns, row) =>
      turns.map((turn) => ({
        turn,
        row,
        marks: turn.items.flatMap((item, index) => markOf(item, index, turn, scene)),
      })),
    );
    const { node = "", colour = 0 } = bars[0]?.turn ?? {};
    const height = rows.length === 1 ? LANE : Math.min(LANE + rows.length * THIN_ROW, TALLEST);
    bottom += height;
    return { key, node, colour, rows: rows.length, top: bottom - height, height, bars };
  };
  return [...groups].flatMap(([key, rows]) =>
    rows[0]?.[0]?.item ? laneOf(key, rows) : rows.map((turns, row) => laneOf(`${row}:${key}`, [turns])),
  );
}

export const heightOf = (lanes: Lane[]): number => lanes.reduce((sum, lane) => sum + lane.height, 0);

const isOverBy = (turn: Turn | undefined, seq: number): boolean =>
  Boolean(turn?.progress?.outcome && turn.progress.seq < seq);

function markOf(item: TurnItem, index: number, turn: Turn, scene: Scene): Mark[] {
  const until = (ends: (later: TurnItem) => boolean) => turn.items.slice(index + 1).find(ends)?.t ?? endOf(turn);
  const mark = (kind: Mark["kind"], label: string, to?: number) => [{ id: item.id, kind, from: item.t, to, label }];
  switch (item.kind) {
    case "tool": {
      const to = until((later) => later.kind === "result" && later.call === item.call);
      return mark("tool", item.tool, to);
    }
    case "queued":
      return mark("wait", "Queued for a slot", until(isCall));
    case "ask":
      return mark("wait", "Waiting for a person", scene.answers.get(item.question)?.t ?? endOf(turn));
    case "reply":
      return item.failure && item.failure.kind !== "stopped" ? mark("error", item.failure.error, until(isCall)) : [];
    default:
      return [];
  }
}

const isCall = (item: TurnItem): boolean => item.kind === "call";

const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

/** Round times from 0 to `span`, no nearer to each other than `least`. */
export function ticksOf(span: number, least: number): number[] {
  const step = TICKS.find((tick) => tick >= least) ?? Math.ceil(least / 3600) * 3600;
  return Array.from({ length: Math.floor(span / step) + 1 }, (_, index) => index * step);
}
