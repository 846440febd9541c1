// What the toolbar, the keyboard and the forms do to the shape of the level on show.
import type { Point } from "../../graph/geometry";
import { toast } from "../../site/toast";
import { boundsOf, boxesOf, freeSpot, layoutEntry } from "../document/placement";
import { removeNode } from "../document/references";
import { propertiesOf } from "../document/schema";
import {
  type EdgeKind,
  END,
  type GuardList,
  kindOf,
  levelPlace,
  levelsFrom,
  type NodeKind,
  nodePlace,
  nodesOf,
  readEdges,
  teamAt,
} from "../document/team";
import {
  appendIn,
  asList,
  asMapping,
  asText,
  freeName,
  getIn,
  type Mapping,
  mapping,
  read,
  setIn,
} from "../document/value";
import { page, type StoredDraft } from "../page";
import { ask, messageOf } from "../server";
import { change, editor, oneNode, select, TEAM } from "./editor";
import { focusField, reveal } from "./reveal";

const BLANK_NODES: Record<NodeKind, [string, Mapping]> = {
  agent: ["agent", mapping({})],
  team: ["team", mapping({ kind: "team", nodes: mapping({}) })],
  tool: ["tool_step", mapping({ kind: "tool", tool: "" })],
  human: ["human_step", mapping({ kind: "human" })],
  reply: ["reply", mapping({ kind: "reply", text: "" })],
};

const JUDGED: Record<GuardList, string> = { input_guards: "the user’s message", output_guards: "the team’s answer" };
const VERDICT = read('{"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}');

function here() {
  const { draft, level, selection } = editor.get();
  return { draft, level, selection, team: teamAt(draft, level), at: levelPlace(level) };
}

function withNode(draft: Mapping, name: string, node: Mapping, spot: Point): Mapping {
  const { level, at } = here();
  return setIn(setIn(draft, nodePlace(level, name), node), [...at, "layout", name], layoutEntry(name, spot));
}

function withEdge(draft: Mapping, from: string, to: string, kind?: EdgeKind): Mapping {
  const { level, at } = here();
  const team = teamAt(draft, level);
  const [source, target] = [from, to].map((name) => kindOf(nodesOf(team).get(name)));
  // A new edge is of the kind that its source already has, where the choice is free.
  const usual = readEdges(team.get("edges")).findLast((edge) => edge.from === from)?.kind;
  const mustFlow = source !== "agent" || to === END;
  const likely = target === "agent" ? "handoff" : target === "team" ? "delegate" : "flow";
  const chosen = mustFlow ? "flow" : (kind ?? (target === "agent" ? usual : undefined) ?? likely);
  const next = appendIn(
    draft,
    [...at, "edges"],
    mapping(chosen === "handoff" ? { from, to } : { from, to, kind: chosen }),
  );
  const end = to === END && boxesOf(teamAt(next, level)).get(END);
  return end ? setIn(next, [...at, "layout", END], layoutEntry(END, end)) : next;
}

/** Stores the change unless the team would then be past a limit. */
function grow(draft: Mapping): boolean {
  const levels = levelsFrom(draft);
  const count = levels.reduce((sum, level) => sum + nodesOf(teamAt(draft, level)).size, 0);
  const tooDeep = levels.some((level) => level.length > page.maxNesting);
  if (count > page.maxNodes) toast(`A team can have at most ${page.maxNodes} nodes.`, "warn");
  else if (tooDeep) toast(`Teams can be nested at most ${page.maxNesting} deep.`, "warn");
  else change(draft);
  return editor.get().draft === draft;
}

function place(wanted: string, node: Mapping, spot?: Point, source?: string): void {
  const { draft, team, level } = here();
  const name = freeName(wanted, nodesOf(team));
  const added = withNode(draft, name, node, spot ?? freeSpot([...boxesOf(team).values()]));
  if (!grow(source === undefined ? added : withEdge(added, source, name))) return;
  select(oneNode(name));
  focusField(nodePlace(level, name));
}

export const addNode = (kind: NodeKind, spot?: Point, source?: string): void =>
  place(...BLANK_NODES[kind], spot, source);

/** With no `judge`, it is a new agent, whose prompt is opened. */
export function addGuard(list: GuardList, judge?: string): void {
  const { draft, team, level, at } = here();
  const node = judge ?? freeName("guard", nodesOf(team));
  const prompt = `Set ok to true if ${JUDGED[list]} is polite and harmless, and to false if it is not.`;
  const spot = freeSpot([...boxesOf(team).values()]);
  const next = judge ? draft : withNode(draft, node, mapping({ prompt, output_schema: VERDICT }), spot);
  const fields = [...propertiesOf(getIn(next, [...nodePlace(level, node), "output_schema"]))];
  const [field] = fields.find(([, schema]) => getIn(schema, ["type"]) === "boolean") ?? [];
  const test = field === undefined ? mapping({ equals: "yes" }) : mapping({ field, equals: true });
  if (!grow(appendIn(next, [...at, list], mapping({ node, pass_if: test })))) return;
  reveal(judge ? [...at, list, asList(team.get(list)).length, "pass_if"] : [...nodePlace(level, node), "prompt"]);
}

/** A copy of the saved team's draft: later changes to either leave the other alone. */
export async function insertTeam(id: string): Promise<void> {
  try {
    const saved = asMapping(read((await ask<StoredDraft>(`${page.url}draft/copy-of/${id}/`, new Map())).draft));
    const name = asText(saved.get("name")).replaceAll("/", " ").trim();
    const keys = [...saved].filter(([key]) => !["name", "slug", "format"].includes(key));
    place(name && name !== END ? name : "team", new Map([["kind", "team"], ...keys]));
  } catch (error) {
    toast(messageOf(error), "danger");
  }
}

/** The index of the new edge. */
export function connect(from: string, to: string, kind?: EdgeKind): number {
  const { draft, team } = here();
  change(withEdge(draft, from, to, kind));
  return asList(team.get("edges")).length;
}

export function editEdge(index: number): void {
  const { team, at } = here();
  select({ kind: "edge", index });
  focusField([...at, "edges", index, readEdges(team.get("edges"))[index]?.kind === "flow" ? "if" : "when"]);
}

export function duplicateSelected(): void {
  const { draft, team, selection, at } = here();
  if (selection.kind !== "nodes") return;
  const boxes = boxesOf(team);
  const originals = [...boxes].filter(([name]) => selection.names.includes(name) && name !== END);
  if (originals.length === 0) return;
  const group = boundsOf(originals.map(([, box]) => box));
  const everything = boundsOf([...boxes.values()]);
  const beside = { x: everything.x + everything.width + 120, y: group.y };
  const corner = originals.length === 1 ? freeSpot([...boxes.values()], group) : beside;
  const copies = new Map<string, string>();
  let next = draft;
  for (const [name, { x, y }] of originals) {
    const copy = freeName(name, nodesOf(teamAt(next, here().level)));
    copies.set(name, copy);
    next = withNode(next, copy, asMapping(nodesOf(team).get(name)), {
      x: corner.x + x - group.x,
      y: corner.y + y - group.y,
    });
  }
  // A copy's prompt speaks of the same teammates, so it gets the same ways out.
  for (const { index, from, to } of readEdges(team.get("edges"))) {
    const edge = new Map(asMapping(asList(team.get("edges"))[index]));
    const source = copies.get(from);
    if (source) next = appendIn(next, [...at, "edges"], edge.set("from", source).set("to", copies.get(to) ?? to));
  }
  if (grow(next)) select({ kind: "nodes", names: [...copies.values()] });
}

export function deleteSelected(): void {
  const { draft, level, selection, at } = here();
  if (selection.kind === "edge") change(setIn(draft, [...at, "edges", selection.index], undefined));
  else if (selection.kind === "nodes")
    change(selection.names.reduce((next, name) => removeNode(next, level, name), draft));
  else return;
  select(TEAM);
  document.querySelector<HTMLElement>(".board")?.focus();
}

export async function tidy(): Promise<void> {
  const { team, at } = here();
  try {
    const { layout } = await ask<{ layout: string }>(`${page.url}tidy/`, mapping({ document: team }));
    change(setIn(editor.get().draft, [...at, "layout"], read(layout)));
  } catch (error) {
    toast(messageOf(error), "danger");
  }
}
