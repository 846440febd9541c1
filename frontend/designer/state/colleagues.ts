// What other people changed while this page was open.
import { toast } from "../../site/toast";
import { changedPlaces } from "../document/changes";
import type { Mapping } from "../document/value";

const MOST_NAMED = 6;

const people = new Set<string>();
const places = new Set<string>();

export function noteColleague(name: string, before: Mapping, after: Mapping): void {
  const changed = changedPlaces(before, after);
  if (changed.length === 0) return;
  if (!people.has(name))
    toast(`${name} is editing this team too. Their changes appear here as they are saved.`, "warn");
  people.add(name);
  for (const place of changed) places.add(place.join("."));
}

/** A change may have come in at a node whose form is closed, so it is named before it is published. */
export function agreesToPublishTheirs(): boolean {
  if (places.size === 0) return true;
  const more = places.size > MOST_NAMED ? [`and ${places.size - MOST_NAMED} more`] : [];
  const list = [...[...places].slice(0, MOST_NAMED), ...more].join("\n");
  const question = `While you had this team open, ${[...people].join(" and ")} changed:\n\n${list}\n\nPublish that too?`;
  if (!window.confirm(question)) return false;
  places.clear();
  return true;
}
