import assert from "node:assert/strict";
import { test } from "node:test";
import { asMapping, read } from "../document/value";
import { markedEdges, markedNodes } from "./marks";

const team = (document: object) => asMapping(read(JSON.stringify(document)));
const before = team({
  nodes: { a: { prompt: "Greet." }, b: {}, c: {} },
  edges: [
    { from: "a", to: "b" },
    { from: "a", to: "c" },
  ],
  layout: { a: [0, 0], b: [400, 0], c: [400, 200] },
});
const after = team({
  nodes: { a: { prompt: "Route." }, b: {}, d: {} },
  edges: [
    { from: "a", to: "d" },
    { from: "a", to: "b" },
  ],
  layout: { a: [0, 0], b: [400, 0], d: [400, 200] },
});

test("a node that takes the place of a removed one does not hide it", () => {
  const nodes = markedNodes(before, after);
  assert.deepEqual(
    nodes.map(({ name, mark }) => `${name} ${mark}`),
    ["a changed", "b same", "d added", "c removed"],
  );
  assert.equal(new Set(nodes.map(({ box }) => `${box.x} ${box.y}`)).size, 4);
});

test("edges are matched by their ends, not by their place in the list", () => {
  assert.deepEqual(
    markedEdges(before, after).map(({ to, mark }) => `${to} ${mark}`),
    ["b same", "c removed", "d added"],
  );
});
