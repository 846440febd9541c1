import assert from "node:assert/strict";
import { test } from "node:test";
import { countMentions, removeNode, renameNode, repointTool } from "./references";
import { asMapping, read, write } from "./value";

const team = asMapping(
  read(`{"entry": "front", "output": {"node": "bills"}, "tools": {"look": {"kind": "fixed"}},
    "nodes": {"front": {"prompt": "Call transfer_to_bills. bills pays billsman.", "sees": ["bills"]},
      "bills": {"tools": ["look"]}},
    "edges": [{"from": "front", "to": "bills"}]}`),
);
const plain = (draft: typeof team) => JSON.parse(write(draft));

test("a rename follows edges, output, sees and the handoff's name, but not plain words", () => {
  const { nodes, edges, output } = plain(renameNode(team, [], "bills", "money"));
  assert.deepEqual(Object.keys(nodes), ["front", "money"]);
  assert.deepEqual(nodes.front, { prompt: "Call transfer_to_money. bills pays billsman.", sees: ["money"] });
  assert.deepEqual([edges, output], [[{ from: "front", to: "money" }], { node: "money" }]);
});

test("a removed node takes its edges and the references to it", () => {
  const { nodes, edges, output } = plain(removeNode(team, [], "bills"));
  assert.deepEqual([Object.keys(nodes), nodes.front.sees, edges, output], [["front"], [], [], undefined]);
});

test("only whole words count as mentions", () => {
  assert.equal(countMentions(team, [], "bills"), 1);
});

test("a renamed tool stays with the agents that have it", () => {
  const { nodes, tools } = plain(repointTool(team, [], "look", "find"));
  assert.deepEqual([nodes.bills.tools, Object.keys(tools)], [["find"], ["find"]]);
});

test("a handoff's name follows a rename to a name with spaces or accents, and back", () => {
  const renamed = renameNode(team, [], "bills", "Café desk");
  assert.match(plain(renamed).nodes.front.prompt, /^Call transfer_to_Cafe_desk\./);
  assert.deepEqual(plain(renameNode(renamed, [], "Café desk", "bills")), plain(team));
});

const nested = asMapping(
  read(`{"output": {"node": "crew/b"}, "nodes": {"a": {}, "b": {"sees": ["crew/b", "b"]},
    "crew": {"kind": "team", "nodes": {"b": {"sees": ["a", "b"]}}}}}`),
);
const references = (draft: typeof team) => {
  const { output, nodes } = plain(draft);
  const [, outer, crew] = Object.values<typeof nodes>(nodes);
  return [output?.node, outer.sees, Object.values<typeof nodes>(crew.nodes)[0]?.sees];
};

test("a rename follows references from inside nested teams and paths into them", () => {
  assert.deepEqual(references(renameNode(nested, [], "a", "z")), ["crew/b", ["crew/b", "b"], ["z", "b"]]);
  assert.deepEqual(references(renameNode(nested, [], "b", "z")), ["crew/b", ["crew/b", "z"], ["a", "b"]]);
  assert.deepEqual(references(renameNode(nested, [], "crew", "z")), ["z/b", ["z/b", "b"], ["a", "b"]]);
  assert.deepEqual(references(renameNode(nested, ["crew"], "b", "z")), ["crew/z", ["crew/z", "b"], ["a", "z"]]);
  assert.deepEqual(references(removeNode(nested, ["crew"], "b")), [undefined, ["b"], undefined]);
});
