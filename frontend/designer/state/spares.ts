// Switching the kind of a tool or an edge drops the keys that the new kind does not take. They wait here for a switch back.
import type { Mapping } from "../document/value";

const spares = new Map<string, Mapping>();

/** Keeps what `before` had, and returns all that was ever kept for this tool or edge, the latest values winning. */
export function keepSpares(id: string, before: Mapping, ownKeys: readonly string[]): Mapping {
  const others = [...(spares.get(id) ?? [])].filter(([key]) => !ownKeys.includes(key));
  spares.set(id, new Map([...others, ...before]));
  return spares.get(id) as Mapping;
}

export function moveSpares(from: string, to: string): void {
  const kept = spares.get(from);
  spares.delete(from);
  if (kept) spares.set(to, kept);
}
