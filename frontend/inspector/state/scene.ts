// The run as it stood at one event: the rows up to it, sorted by what they are about.
import type * as R from "../rows";
import { addEntry, type Entry, type Fan, fanBefore } from "../values/fans";

export interface Turn extends R.TurnRow {
  progress?: R.ProgressRow;
  items: R.TurnItem[];
  moves: R.Move[];
  saves: R.VariableRow[];
  /** Of a guard. */
  verdict?: R.GuardRow;
  /** The seq of the last row about it, which says whether it needs drawing again. */
  changed: number;
}

export interface Scene {
  run?: R.StatusRow;
  turns: Turn[];
  /** The guards' turns, whose numbers are -1, -2 and so on. */
  guards: Turn[];
  fans: Map<number, Fan>;
  /** The turns, guards and fans as they began, without what is inside a fan. */
  outline: Entry[];
  /** What came before the first turn. */
  prelude: R.Move[];
  nodes: Map<string, R.NodeRow>;
  counts: Map<string, R.CountsRow>;
  hops: R.HopRow[];
  idles: R.IdleRow[];
  memory: Map<string, R.MemoryRow>;
  variables: Map<string, R.VariableRow>;
  findings: Map<string, R.FindingRow>;
  asks: Map<string, R.AskRow>;
  answers: Map<string, R.AnswerRow>;
}

export function sceneAt(rows: readonly R.Row[], seq = Number.POSITIVE_INFINITY): Scene {
  const scene: Scene = {
    turns: [],
    guards: [],
    fans: new Map(),
    outline: [],
    prelude: [],
    nodes: new Map(),
    counts: new Map(),
    hops: [],
    idles: [],
    memory: new Map(),
    variables: new Map(),
    findings: new Map(),
    asks: new Map(),
    answers: new Map(),
  };
  for (const row of rows) {
    if (row.seq > seq) break;
    file(scene, row);
  }
  return scene;
}

/** A guard's turn too. */
export const turnAt = ({ turns, guards }: Scene, number: number | null | undefined): Turn | undefined =>
  number ? (number < 0 ? guards : turns)[Math.abs(number) - 1] : undefined;

function file(scene: Scene, row: R.Row): unknown {
  const touch = (number: number | null | undefined): Turn | undefined => {
    const turn = turnAt(scene, number);
    if (turn) turn.changed = row.seq;
    return turn;
  };
  switch (row.kind) {
    case "run":
      return Object.assign(scene, { run: row });
    case "turn": {
      const turn = { items: [], moves: [], saves: [], changed: row.seq, progress: undefined, ...row };
      addEntry(scene, turn);
      return (row.number < 0 ? scene.guards : scene.turns).push(turn);
    }
    case "fan": {
      const fan = { items: [], turns: [], moves: [], ...row };
      addEntry(scene, fan);
      return scene.fans.set(row.fan, fan);
    }
    case "guard": {
      const own = touch(row.guardTurn);
      return own ? Object.assign(own, { verdict: row }) : (touch(row.turn)?.moves ?? scene.prelude).push(row);
    }
    case "failed": {
      // A failed model call has said why already.
      const turn = touch(row.turn);
      const isTold = turn?.items.some((item) => item.kind === "reply" && item.failure?.error === row.error);
      return isTold || turn?.moves.push(row);
    }
    case "flow":
    case "return": {
      const turn = touch(row.turn);
      return ((fanBefore(scene, turn, row.item) ?? turn)?.moves ?? scene.prelude).push(row);
    }
    case "progress":
      return Object.assign(touch(row.number) ?? {}, { progress: row });
    case "node":
      return scene.nodes.set(row.node, row);
    case "counts":
      return scene.counts.set(row.level, row);
    case "hop":
      return scene.hops.push(row);
    case "idle":
      return scene.idles.push(row);
    case "memory":
      return row.value === null ? scene.memory.delete(row.id) : scene.memory.set(row.id, row);
    case "variable":
      touch(row.turn)?.saves.push(row);
      return scene.variables.set(row.id, row);
    case "finding":
      return scene.findings.set(row.id, row);
    case "ask":
      scene.asks.set(row.question, row);
      return touch(row.turn)?.items.push(row);
    case "answer":
      touch(scene.asks.get(row.question)?.turn);
      return scene.answers.set(row.question, row);
    case "call":
    case "reply":
    case "tool":
    case "result":
    case "notice":
    case "match":
    case "queued":
      return touch(row.turn)?.items.push(row);
    case "forked":
    case "resumed": {
      const turn = touch(row.turn);
      return turn && isOpen(turn) ? turn.items.push(row) : (turn?.moves ?? scene.prelude).push(row);
    }
    default:
      return (touch(row.turn)?.moves ?? scene.prelude).push(row);
  }
}

export const isOpen = (turn: Turn): boolean => !turn.progress?.outcome;

/** Where on the timeline a turn ended; undefined while it is open. */
export const endOf = (turn: Turn): number | undefined => (isOpen(turn) ? undefined : turn.progress?.t);

export type Activity =
  "calling the model" | "queued" | "retrying" | "using a tool" | "waiting for a person" | "working";

/** What an open turn is doing. */
export function activityOf(turn: Turn, answers: Scene["answers"]): Activity {
  if (turn.items.some((item) => item.kind === "ask" && !answers.has(item.question))) return "waiting for a person";
  const last = turn.items.findLast((item) => item.kind !== "notice");
  if (last?.kind === "call") return "calling the model";
  if (last?.kind === "queued") return "queued";
  if (last?.kind === "tool") return "using a tool";
  return last?.kind === "reply" && last.failure && last.failure.kind !== "stopped" ? "retrying" : "working";
}

/** Whether one turn started both, so that they ran side by side. */
export const startedWith = (turn: Turn, previous: Turn | undefined): boolean =>
  previous !== undefined &&
  String(previous.after) === String(turn.after) &&
  (isOpen(previous) || (previous.progress?.seq ?? 0) > turn.seq);

/** What came of one start of a tool: its result, the restart or fork that cut it off, or as yet nothing. */
export function outcomeOf(tool: R.ToolRow, turn: Turn): R.ResultRow | "cut off" | undefined {
  for (const item of turn.items) {
    if (item.seq <= tool.seq) continue;
    if (item.kind === "result" && item.call === tool.call) return item;
    if (item.kind === "resumed" || item.kind === "forked") return "cut off";
  }
}

/** The event at which a turn has said all that it has to, and the turn after it has as little as possible. */
export function endOfStep({ turns }: Scene, number: number): number | null {
  const [turn, next] = [turns[number - 1], turns[number]];
  return turn && next && !isOpen(turn) ? Math.max(next.seq - 1, turn.progress?.seq ?? 0) : null;
}

/** The last event that had happened by `t` on the timeline. */
export function seqAt(rows: readonly R.Row[], t: number): number {
  return rows.findLast((row) => row.t <= t)?.seq ?? 1;
}
