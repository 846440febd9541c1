// Reading a draft as a team. Nothing here assumes that the draft is a valid one.
import { conditionLabel, shortName } from "./conditions";
import { asList, asMapping, asText, getIn, isMapping, type Mapping, type Place, type Value } from "./value";

export const END = "END";

/** The names of the nested teams that lead to a team; none for the outer one. */
export type Level = readonly string[];
export type NodeKind = "agent" | "team" | "tool" | "human" | "reply";
export type EdgeKind = "handoff" | "delegate" | "flow";

export interface Edge {
  index: number;
  from: string;
  to: string;
  kind: EdgeKind;
  /** A flow edge's `if` and `each`, or another kind's `when`. */
  label: string;
  /** Its `if` in words, or nothing. */
  condition: string;
  /** The tool that a handoff runs, or nothing. */
  run: string;
  isEach: boolean;
  isOnFailure: boolean;
}

export const GUARD_LISTS = ["input_guards", "output_guards"] as const;
export type GuardList = (typeof GUARD_LISTS)[number];

export const NODE_KINDS: Record<NodeKind, string> = {
  agent: "Agent",
  team: "Nested team",
  tool: "Tool step",
  human: "Human step",
  reply: "Reply",
};

export const BUILT_IN_TOOLS = new Map([
  ["ask_user", "Asks the person a question and waits"],
  ["run_python", "Runs Python in a sandbox"],
  ["read_web_page", "Reads a web page as text"],
  ["remember", "Keeps a fact for later runs"],
  ["save_file", "Makes a file to download"],
]);

export const levelPlace = (level: Level): Place => level.flatMap((name) => ["nodes", name]);
export const nodePlace = (level: Level, name: string): Place => levelPlace([...level, name]);
export const pathOf = (level: Level, name: string): string => [...level, name].join("/");
export const teamAt = (draft: Mapping, level: Level): Mapping => asMapping(getIn(draft, levelPlace(level)));
export const nodesOf = (team: Mapping): Mapping => asMapping(team.get("nodes"));
export const isOpenSwarm = (team: Mapping): boolean => team.get("handoffs") === "any";

export const guardsOf = (team: Mapping): { list: GuardList; index: number; node: string }[] =>
  GUARD_LISTS.flatMap((list) =>
    asList(team.get(list)).map((guard, index) => ({ list, index, node: asText(getIn(guard, ["node"])) })),
  );
export const isGuard = (team: Mapping, name: string): boolean => guardsOf(team).some(({ node }) => node === name);

export function entryOf(team: Mapping): string {
  const names = [...nodesOf(team).keys()];
  return asText(team.get("entry")) || (names.find((name) => !isGuard(team, name)) ?? names[0] ?? "");
}

/** The level itself, then each one around it. */
export const outwards = (level: Level): Level[] => [level, ...level.map((_, out) => level.slice(0, -out - 1))];

export function kindOf(node: Value | undefined): NodeKind {
  const kind = getIn(node, ["kind"]);
  return kind === "team" || kind === "tool" || kind === "human" || kind === "reply" ? kind : "agent";
}

function eachLabel(each: Value | undefined): string {
  if (each === undefined || each === null) return "";
  return `each of ${Array.isArray(each) ? `${each.length} items` : shortName(asText(each))}`;
}

export function readEdge(item: Value | undefined, index: number): Edge {
  const edge = asMapping(item);
  const given = edge.get("kind");
  const kind = given === "delegate" || given === "flow" ? given : "handoff";
  const [condition, each] = [conditionLabel(edge.get("if")), eachLabel(edge.get("each"))];
  return {
    index,
    from: asText(edge.get("from")),
    to: asText(edge.get("to")),
    kind,
    label: kind === "flow" ? [condition, each].filter(Boolean).join(", ") : asText(edge.get("when")),
    condition,
    run: asText(edge.get("run")),
    isEach: each !== "",
    isOnFailure: edge.get("if") === "failed",
  };
}

/** What a handoff or a delegation has beside its `when`, in words. */
export const gatesOf = ({ kind, condition, run }: Edge): string[] =>
  kind === "flow" ? [] : [condition, run && `runs ${run}`].filter(Boolean);

export const readEdges = (edges: Value | undefined): Edge[] => asList(edges).map(readEdge);

/** For each edge that leads to the node, whether it has `each`. */
export const arrivalsAt = (team: Mapping, name: string): boolean[] =>
  asList(team.get("edges"))
    .filter((edge) => getIn(edge, ["to"]) === name)
    .map((edge) => (getIn(edge, ["each"]) ?? null) !== null);

/** This level and all those nested in it. */
export function levelsFrom(draft: Mapping, level: Level = []): Level[] {
  const nested = [...nodesOf(teamAt(draft, level))].filter(([, node]) => kindOf(node) === "team");
  return [level, ...nested.flatMap(([name]) => levelsFrom(draft, [...level, name]))];
}

/** The level whose definition of a tool is the one in force at `level`. */
export const toolOwner = (draft: Mapping, level: Level, name: string): Level | undefined =>
  outwards(level).find((around) => asMapping(teamAt(draft, around).get("tools")).has(name));

/** The tools that a level defines or inherits. */
export const toolsAt = (draft: Mapping, level: Level): Mapping =>
  new Map(
    outwards(level)
      .reverse()
      .flatMap((around) => [...asMapping(teamAt(draft, around).get("tools"))]),
  );

export const inherited = (draft: Mapping, level: Level, place: Place): string =>
  outwards(level)
    .map((around) => asText(getIn(teamAt(draft, around), place)))
    .find(Boolean) ?? "";

export interface RunInput {
  ask: string;
  /** Its default. With none, a run cannot start without it. */
  fallback?: string;
}

export function readInput(input: Value | undefined): RunInput {
  if (!isMapping(input)) return { ask: asText(input) };
  const fallback = input.get("default") ?? null;
  return { ask: asText(input.get("ask")), fallback: fallback === null ? undefined : asText(fallback) };
}

function onlyGetsItems(draft: Mapping, level: Level): boolean {
  const [around, name] = [teamAt(draft, level.slice(0, -1)), level.at(-1)];
  if (name === undefined || name === entryOf(around)) return false;
  const arrivals = arrivalsAt(around, name);
  return arrivals.length > 0 && arrivals.every(Boolean);
}

/** What a run asks for at its start: `Graph.inputs`. The items of a list fill the inputs of a team that they lead to. */
export function inputsOf(draft: Mapping): [string, RunInput][] {
  const levels = levelsFrom(draft).filter((level) => !onlyGetsItems(draft, level));
  const all = levels.flatMap((level) => [...asMapping(teamAt(draft, level).get("inputs"))]);
  const first = all.filter(([name], index) => all.findIndex(([other]) => other === name) === index);
  return first.map(([name, input]) => [name, readInput(input)]);
}
