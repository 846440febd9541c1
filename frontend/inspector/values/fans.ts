// The order in which a run is read. A fan is one entry of it, which holds the entries of each of its items.
import type { FanRow, ItemOfFan, Move } from "../rows";
import type { Scene, Turn } from "../state/scene";

export type Entry = Turn | Fan;

export interface Item extends ItemOfFan {
  entries: Entry[];
  /** Those of the fans inside it too. */
  turns: Turn[];
}

export interface Fan extends FanRow {
  /** Those that have started, by their index. */
  items: Item[];
  /** Of all its items, as they began. */
  turns: Turn[];
  moves: Move[];
}

export type ItemStatus = "waiting" | "running" | "failed" | "stopped" | "done";

/** The item, and then each one around it. */
export function itemsAround(fans: Scene["fans"], item: ItemOfFan | null | undefined): ItemOfFan[] {
  return item ? [item, ...itemsAround(fans, fans.get(item.fan)?.item)] : [];
}

export const isSameItem = (one: ItemOfFan | null, other: ItemOfFan | null): boolean =>
  one?.fan === other?.fan && one?.index === other?.index;

/** Lists a turn or a fan in its item, or else in the run's outline. */
export function addEntry(scene: Scene, entry: Entry): void {
  const holders = itemsAround(scene.fans, entry.item).flatMap((item) => {
    const fan = scene.fans.get(item.fan);
    if (!fan) return [];
    const held = fan.items[item.index] ?? { ...item, entries: [], turns: [] };
    fan.items[item.index] = held;
    return { fan, held };
  });
  (holders[0]?.held.entries ?? scene.outline).push(entry);
  if (entry.kind === "fan") return;
  for (const { fan, held } of holders) {
    fan.turns.push(entry);
    held.turns.push(entry);
  }
}

/** The fan that a move follows, if it was made in the item `within` and the last turn before it lies deeper. */
export function fanBefore(scene: Scene, turn: Turn | undefined, within: ItemOfFan | null): Fan | undefined {
  const around = itemsAround(scene.fans, turn?.item).map(({ fan }) => scene.fans.get(fan));
  const deeper = around.find((fan) => fan && isSameItem(fan.item, within));
  const last = (within ? scene.fans.get(within.fan)?.items[within.index]?.entries : scene.outline)?.at(-1);
  // A fan of an empty list has no turn to be found by.
  return deeper ?? (last?.kind === "fan" && last.count === 0 && last.turn === turn?.number ? last : undefined);
}

const turnsIn = (entry: Entry): Turn[] => (entry.kind === "fan" ? entry.turns : [entry]);

/** As `node_history` counts them, so without guards. */
export const countTurns = (entries: Entry[]): number =>
  entries.flatMap(turnsIn).filter(({ number }) => number > 0).length;

/** Counted from 1; null if no entry holds the turn. */
export const positionOf = (entries: Entry[], number: number | null): number | null =>
  (number !== null && entries.findIndex((entry) => turnsIn(entry).some((turn) => turn.number === number)) + 1) || null;

export function statusOf({ turns }: Item, answers: Scene["answers"]): ItemStatus {
  const open = turns.filter((turn) => !turn.progress?.outcome);
  const asks = open.some(({ items }) => items.some((item) => item.kind === "ask" && !answers.has(item.question)));
  if (open.length > 0) return asks ? "waiting" : "running";
  const outcomes = turns.map((turn) => turn.progress?.outcome);
  if (outcomes.includes("failed")) return "failed";
  if (outcomes.includes("stopped")) return "stopped";
  // A limit, or a reply that no edge matches, ends an item between two turns.
  return turns.at(-1)?.moves.some((move) => move.kind === "return" && move.failure) ? "failed" : "done";
}
