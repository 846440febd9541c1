// Where each turn lies on the timeline.
import type { TurnItem } from "./rows";
import { endOf, type Scene, type Turn } from "./scene";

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
  bars: { turn: Turn; marks: Mark[] }[];
}

/** A lane for each node in the order of first turns, and a further one whenever it works beside itself. */
export function lanesOf(scene: Scene): Lane[] {
  const byNode = new Map<string, Lane[]>();
  for (const turn of scene.turns) {
    const lanes = byNode.get(turn.node) ?? [];
    let lane = lanes.find(({ bars }) => isOverBy(bars.at(-1)?.turn, turn.seq));
    if (!lane) {
      lane = { key: `${lanes.length}:${turn.node}`, node: turn.node, colour: turn.colour, bars: [] };
      byNode.set(turn.node, [...lanes, lane]);
    }
    lane.bars.push({ turn, marks: turn.items.flatMap((item, index) => markOf(item, index, turn, scene)) });
  }
  return [...byNode.values()].flat();
}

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
      return mark("wait", "Queued for a place", until(isCall));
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
