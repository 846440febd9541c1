// What a colleague changed between two drafts, and the same change made to a third.
import { isMapping, type Place, type Value, write } from "./value";

type Slot = Value | undefined;

const isSame = (a: Slot, b: Slot): boolean => a === b || (a !== undefined && b !== undefined && write(a) === write(b));

/** Where two drafts differ, the positions of boxes aside. A list counts as one place. */
export function changedPlaces(before: Slot, after: Slot, place: Place = []): Place[] {
  if (!isMapping(before) || !isMapping(after)) return isSame(before, after) ? [] : [place];
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  return keys
    .filter((key) => key !== "layout" || place.at(-1) === "nodes")
    .flatMap((key) => changedPlaces(before.get(key), after.get(key), [...place, key]));
}

/** Gives another draft with the same change, or `CLASH` if that draft differs at a place that was changed. */
type Change = (onto: Slot) => Slot | typeof CLASH;

export const CLASH = Symbol("clash");

/** Undefined if nothing differs. What the change leaves alone stays the same object, and so is not drawn again. */
export function changeBetween(before: Slot, after: Slot): Change | undefined {
  if (isSame(before, after)) return undefined;
  if (!isMapping(before) || !isMapping(after)) return (onto) => (isSame(onto, before) ? after : CLASH);
  const keys = [...new Set([...after.keys(), ...before.keys()])];
  const changes = new Map(keys.map((key) => [key, changeBetween(before.get(key), after.get(key))]));
  return (onto) => {
    if (!isMapping(onto)) return CLASH;
    const changed = new Map<string, Value>();
    const hasOwnOrder = !isSame([...onto.keys()], [...before.keys()]);
    if (hasOwnOrder && onto.keys().next().value === before.keys().next().value) {
      // The first node is the entry, so a change of it has to come along.
      if (after.keys().next().value !== before.keys().next().value) return CLASH;
    }
    for (const key of hasOwnOrder ? new Set([...onto.keys(), ...keys]) : keys) {
      const change = changes.get(key);
      const value = change ? change(onto.get(key)) : onto.get(key);
      if (value === CLASH) return CLASH;
      if (value !== undefined) changed.set(key, value);
    }
    return changed;
  };
}
