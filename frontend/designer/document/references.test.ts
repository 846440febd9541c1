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
