// Renaming or removing a node or a tool, with everything that refers to it.
import { PROSE, repointPlaceholders } from "./placeholders";
import {
  END,
  GUARD_LISTS,
  kindOf,
  type Level,
  levelPlace,
  levelsFrom,
  nodePlace,
  nodesOf,
  outwards,
  teamAt,
  toolOwner,
} from "./team";
import {
  asText,
  getIn,
  isMapping,
  type Mapping,
  mapIn,
  mapping,
  type Place,
  renameIn,
  setIn,
  type Value,
} from "./value";

/** The level in which a reference that is written at `from` finds its node. */
const startOf = (draft: Mapping, from: Level, steps: Level): Level | undefined =>
  outwards(from).find((around) => getIn(draft, levelPlace([...around, ...steps])) !== undefined);

/**
 * What a reference that is written at `from` becomes when the node at `path` is renamed, or with no `to` removed.
 * It is a name or a path, and is looked for in its own team and then in each one around that.
 */
function repointed(draft: Mapping, from: Level, reference: Value, path: Level, to?: string): Value | undefined {
  const steps = asText(reference).split("/");
  const start = startOf(draft, from, steps);
  if (!start || start.length >= path.length) return reference;
  if (!path.every((name, depth) => [...start, ...steps][depth] === name)) return reference;
  return to === undefined ? undefined : steps.with(path.length - 1 - start.length, to).join("/");
}

/** Changes `entry` and the guards, and `output` and `sees` at every level, while the node still has its old name. */
function repointNames(draft: Mapping, level: Level, from: string, to?: string): Mapping {
  const entry = [...levelPlace(level), "entry"];
  let next = asText(getIn(draft, entry)) === from ? setIn(draft, entry, to) : draft;
  for (const list of GUARD_LISTS) {
    const place = [...levelPlace(level), list];
    const before = next;
    next = mapIn(next, place, (guard) => {
      if (!isMapping(guard) || asText(guard.get("node")) !== from) return guard;
      return to === undefined ? undefined : setIn(guard, ["node"], to);
    });
    if (next !== before && getIn(next, [...place, 0]) === undefined) next = setIn(next, place, undefined);
  }
  for (const holder of levelsFrom(draft)) {
    const repoint = (reference: Value) => repointed(draft, holder, reference, [...level, from], to);
    for (const name of nodesOf(teamAt(draft, holder)).keys()) {
      next = mapIn(next, [...nodePlace(holder, name), "sees"], repoint);
    }
    const output = [...levelPlace(holder), "output"];
    const before = getIn(draft, [...output, "node"]);
    const node = before === undefined ? before : repoint(before);
    if (node !== before) next = setIn(next, output, node === undefined ? node : mapping({ node }));
  }
  return next;
}

/** A node's name as it stands in `transfer_to_…` and `ask_…`: `wire_name` in engine/prompt/offers.py. */
function wireName(name: string): string {
  if (/^\w+$/.test(name)) return name;
  const words = name
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .match(/[A-Za-z0-9]+/g);
  return words?.join("_") ?? "";
}

/** Every text of a level in which a teammate may be named. */
function prosePlaces(draft: Mapping, level: Level): Place[] {
  const team = teamAt(draft, level);
  const ofNodes = [...nodesOf(team).keys()].flatMap((name) => PROSE.map((key) => [...nodePlace(level, name), key]));
  const edges = team.get("edges");
  const ofEdges = Array.isArray(edges) ? edges.map((_, index) => [...levelPlace(level), "edges", index, "when"]) : [];
  return [...ofNodes, ...ofEdges];
}

function wordPattern(word: string, before = ""): RegExp {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  // Chinese and Japanese put no spaces between words, so only letters with case end a word.
  const letter = "[\\p{Lu}\\p{Ll}\\p{N}_]";
  return new RegExp(`(?<!${letter})(${before})${literal}(?!${letter})`, "gu");
}

function rewriteProse(draft: Mapping, level: Level, pattern: RegExp, to: string): Mapping {
  return prosePlaces(draft, level).reduce((next, place) => {
    const text = getIn(next, place);
    if (typeof text !== "string") return next;
    return setIn(
      next,
      place,
      text.replace(pattern, (_, before) => before + to),
    );
  }, draft);
}

/** The name may also be an ordinary word, as in "book a flight", so this is offered and not done unasked. */
export const rewriteMentions = (draft: Mapping, level: Level, from: string, to: string): Mapping =>
  rewriteProse(draft, level, wordPattern(from), to);

export function countMentions(draft: Mapping, level: Level, name: string): number {
  const pattern = wordPattern(name);
  return prosePlaces(draft, level).reduce(
    (sum, place) => sum + (asText(getIn(draft, place)).match(pattern)?.length ?? 0),
    0,
  );
}

export function renameNode(draft: Mapping, level: Level, from: string, to: string): Mapping {
  const at = levelPlace(level);
  const repoint = (holder: Mapping, place: Place) =>
    asText(getIn(holder, place)) === from ? setIn(holder, place, to) : holder;
  let next = repointPlaceholders(
    repointNames(draft, level, from, to),
    "node",
    (key, holder) =>
      startOf(draft, holder, key.split("/")) && asText(repointed(draft, holder, key, [...level, from], to)),
  );
  next = renameIn(renameIn(next, [...at, "nodes"], from, to), [...at, "layout"], from, to);
  next = mapIn(next, [...at, "edges"], (edge) => (isMapping(edge) ? repoint(repoint(edge, ["from"]), ["to"]) : edge));
  // A name with no ASCII letters gets a numbered stand-in, and the checks point at a prompt that has the old one.
  if (!wireName(from) || !wireName(to)) return next;
  return rewriteProse(next, level, wordPattern(wireName(from), "transfer_to_|ask_(?!user\\b)"), wireName(to));
}

/** A `{node.NAME}` stays in its text, where the checks point at it: only its author can reword the sentence. */
export function removeNode(draft: Mapping, level: Level, name: string): Mapping {
  const at = levelPlace(level);
  const touches = (edge: Value) => ["from", "to"].some((end) => asText(getIn(edge, [end])) === name);
  let next = repointNames(draft, level, name);
  next = setIn(setIn(next, nodePlace(level, name), undefined), [...at, "layout", name], undefined);
  return mapIn(next, [...at, "edges"], (edge) => (touches(edge) ? undefined : edge));
}

export function nodeNameProblem(name: string): string | undefined {
  if (name.includes("/")) return "A name cannot hold a slash.";
  return name === END ? "END is reserved for the end of a branch." : undefined;
}

/** Renames the tool that `owner` defines, or with no `to` removes it. A nested team's own tool of that name stays. */
export function repointTool(draft: Mapping, owner: Level, from: string, to?: string): Mapping {
  const reached = levelsFrom(draft, owner).filter((level) => toolOwner(draft, level, from)?.length === owner.length);
  let next = draft;
  for (const level of reached) {
    for (const [name, node] of nodesOf(teamAt(draft, level))) {
      const at = nodePlace(level, name);
      if (kindOf(node) === "agent") next = mapIn(next, [...at, "tools"], (tool) => (asText(tool) === from ? to : tool));
      if (asText(getIn(node, ["tool"])) === from) next = setIn(next, [...at, "tool"], to ?? "");
    }
    next = mapIn(next, [...levelPlace(level), "edges"], (edge) =>
      isMapping(edge) && asText(edge.get("run")) === from ? setIn(edge, ["run"], to) : edge,
    );
  }
  const tools = [...levelPlace(owner), "tools"];
  return to === undefined ? setIn(next, [...tools, from], undefined) : renameIn(next, tools, from, to);
}
