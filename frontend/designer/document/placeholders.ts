// Rewriting the placeholders of a draft, when what they name is renamed.
import { GUARD_LISTS, type Level, levelPlace, levelsFrom, nodesOf, teamAt } from "./team";
import { asList, asMapping, getIn, isMapping, type Mapping, type Place, renameIn, setIn, type Value } from "./value";

export const PROSE = ["description", "prompt", "role", "goal", "backstory", "task", "expected_output"];
/** These mean something of their own, whatever the team's inputs are called. */
const BARE_NAMES = ["item", "last", "task"];

/** Where a team's placeholders are filled in: `_candidates` in engine/lint/places.py. */
function filledPlaces(team: Mapping): Place[] {
  const under = (holder: string, members: Iterable<string | number>, keys: string[]) =>
    [...members].flatMap((member) => keys.map((key) => [holder, member, key]));
  return [
    ...under("nodes", nodesOf(team).keys(), [...PROSE, "arguments", "text"]),
    ...under("edges", asList(team.get("edges")).keys(), ["when", "each", "if"]),
    ...under("tools", asMapping(team.get("tools")).keys(), ["given"]),
    ...GUARD_LISTS.flatMap((list) => under(list, asList(team.get(list)).keys(), ["reply", "pass_if"])),
  ];
}

/** The same value, and not a copy, if no placeholder in it changes. */
function rewritten(value: Value, rename: (name: string) => string): Value {
  if (typeof value === "string") return value.replace(/\{([^{}]+)\}/g, (_, name) => `{${rename(name)}}`);
  if (typeof value !== "object" || value === null) return value;
  const before = [...value.values()];
  const after = before.map((item) => rewritten(item, rename));
  if (after.every((item, index) => item === before[index])) return value;
  return isMapping(value) ? new Map([...value.keys()].map((key, index) => [key, after[index] ?? null])) : after;
}

function rewriteAll(draft: Mapping, rename: (name: string, level: Level) => string): Mapping {
  let next = draft;
  for (const level of levelsFrom(draft)) {
    for (const place of filledPlaces(teamAt(draft, level))) {
      const at = [...levelPlace(level), ...place];
      const value = getIn(next, at);
      if (value === undefined) continue;
      const changed = rewritten(value, (name) => rename(name, level));
      next = setIn(next, at, changed);
    }
  }
  return next;
}

/**
 * Rewrites the key in each `{source.key.field}`. `renamed` gives undefined for a key that the team does not have.
 * A key may hold dots itself, so the longest one that the team has is taken, as the engine does.
 */
export function repointPlaceholders(
  draft: Mapping,
  source: string,
  renamed: (key: string, level: Level) => string | undefined,
): Mapping {
  return rewriteAll(draft, (name, level) => {
    const [head, ...steps] = name.split(".");
    for (let length = head === source ? steps.length : 0; length > 0; length--) {
      const key = renamed(steps.slice(0, length).join("."), level);
      if (key !== undefined) return [source, key, ...steps.slice(length)].join(".");
    }
    return name;
  });
}

const declared = (draft: Mapping, key: string): string[] =>
  levelsFrom(draft).flatMap((level) => [...asMapping(teamAt(draft, level).get(key)).keys()]);

const among = (names: string[], from: string, to: string) => (key: string) =>
  key === from ? to : names.find((name) => name === key);

/** If another level asks for the same input, the placeholders go on meaning that one. */
export function renameInput(draft: Mapping, level: Level, from: string, to: string): Mapping {
  const next = renameIn(draft, [...levelPlace(level), "inputs"], from, to);
  const names = declared(next, "inputs");
  if (names.includes(from)) return next;
  const repointed = repointPlaceholders(next, "input", among(names, from, to));
  if (BARE_NAMES.includes(from)) return repointed;
  return rewriteAll(repointed, (name) => (name !== from ? name : BARE_NAMES.includes(to) ? `input.${to}` : to));
}

const savePlaces = (draft: Mapping): Place[] =>
  levelsFrom(draft).flatMap((level) =>
    ["nodes", "tools"].flatMap((holder) =>
      [...asMapping(teamAt(draft, level).get(holder)).keys()].map((name) => [
        ...levelPlace(level),
        holder,
        name,
        "save_as",
      ]),
    ),
  );

/** Every variable: those with a first value, and those that a node or a tool saves. */
export function variablesOf(draft: Mapping): string[] {
  const saved = savePlaces(draft).map((place) => getIn(draft, place));
  return [...new Set([...declared(draft, "state"), ...saved.filter((name) => typeof name === "string")])];
}

/** A thread has one state, so the variable is renamed at every level. */
export function renameVariable(draft: Mapping, from: string, to: string): Mapping {
  let next = repointPlaceholders(draft, "state", among(variablesOf(draft), from, to));
  for (const level of levelsFrom(draft)) next = renameIn(next, [...levelPlace(level), "state"], from, to);
  for (const place of savePlaces(draft)) if (getIn(draft, place) === from) next = setIn(next, place, to);
  return next;
}
