// Renaming or removing a node or a tool, with everything that refers to it.
import { END, kindOf, type Level, levelPlace, levelsFrom, nodePlace, nodesOf, teamAt, toolOwner } from "./team";
import {
  asMapping,
  asText,
  getIn,
  type Mapping,
  mapIn,
  mapping,
  type Place,
  renameIn,
  setIn,
  type Value,
} from "./value";

const PROSE = ["description", "prompt", "role", "goal", "backstory", "task", "expected_output"];

/** With no `to`, the node is dropped from `entry`, `output` and each `sees`. */
function repointNames(draft: Mapping, level: Level, from: string, to?: string): Mapping {
  const at = levelPlace(level);
  let next = draft;
  for (const name of nodesOf(teamAt(draft, level)).keys()) {
    next = mapIn(next, [...nodePlace(level, name), "sees"], (seen) => (asText(seen) === from ? to : seen));
  }
  if (asText(getIn(next, [...at, "entry"])) === from) next = setIn(next, [...at, "entry"], to);
  if (asText(getIn(next, [...at, "output", "node"])) !== from) return next;
  return setIn(next, [...at, "output"], to === undefined ? undefined : mapping({ node: to }));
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
  let next = renameIn(renameIn(draft, [...at, "nodes"], from, to), [...at, "layout"], from, to);
  next = mapIn(next, [...at, "edges"], (edge) => repoint(repoint(asMapping(edge), ["from"]), ["to"]));
  next = repointNames(next, level, from, to);
  // Only a plain name is used as it is in the name of a handoff's tool.
  return /^\w+$/.test(to) ? rewriteProse(next, level, wordPattern(from, "transfer_to_|ask_(?!user\\b)"), to) : next;
}

export function removeNode(draft: Mapping, level: Level, name: string): Mapping {
  const at = levelPlace(level);
  const touches = (edge: Value) => ["from", "to"].some((end) => asText(getIn(edge, [end])) === name);
  let next = setIn(setIn(draft, nodePlace(level, name), undefined), [...at, "layout", name], undefined);
  next = mapIn(next, [...at, "edges"], (edge) => (touches(edge) ? undefined : edge));
  return repointNames(next, level, name);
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
  }
  const tools = [...levelPlace(owner), "tools"];
  return to === undefined ? setIn(next, [...tools, from], undefined) : renameIn(next, tools, from, to);
}
