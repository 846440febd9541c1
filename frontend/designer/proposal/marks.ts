// Two drafts as one drawing: every node and edge of either, each with what becomes of it.
import type { Box } from "../../graph/geometry";
import { boxesOf, freeSpot } from "../document/placement";
import { type Edge, nodesOf, readEdge } from "../document/team";
import { asList, type Mapping, type Value, write } from "../document/value";

export type Mark = "added" | "removed" | "changed" | "same";

export interface MarkedNode {
  name: string;
  node: Value | undefined;
  box: Box;
  mark: Mark;
}

export type MarkedEdge = Edge & { mark: Mark };

const markOf = (before: Value | undefined, after: Value | undefined): Mark => {
  if (before === undefined || after === undefined) return before === after ? "same" : after ? "added" : "removed";
  return write(before) === write(after) ? "same" : "changed";
};

export function markedNodes(before: Mapping, after: Mapping): MarkedNode[] {
  const boxes = boxesOf(after);
  for (const [name, box] of boxesOf(before)) {
    if (boxes.has(name)) continue;
    const taken = [...boxes.values()];
    boxes.set(name, { ...box, ...freeSpot(taken, box) });
  }
  return [...boxes].map(([name, box]) => {
    const [old, now] = [nodesOf(before).get(name), nodesOf(after).get(name)];
    return { name, box, node: now ?? old, mark: markOf(old, now) };
  });
}

/** By their ends, and by their order where two share those. */
function edgesByEnds(team: Mapping): Map<string, Value> {
  const edges = new Map<string, Value>();
  for (const item of asList(team.get("edges"))) {
    const { from, to } = readEdge(item, 0);
    let key = JSON.stringify([from, to]);
    while (edges.has(key)) key += "+";
    edges.set(key, item);
  }
  return edges;
}

export function markedEdges(before: Mapping, after: Mapping): MarkedEdge[] {
  const [old, now] = [edgesByEnds(before), edgesByEnds(after)];
  return [...new Map([...old, ...now])].map(([key, item], index) => ({
    ...readEdge(item, index),
    mark: markOf(old.get(key), now.get(key)),
  }));
}
