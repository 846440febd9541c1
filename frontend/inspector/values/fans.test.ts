import assert from "node:assert/strict";
import { test } from "node:test";
import { lanesOf } from "../graph/lanes";
import type { Row } from "../rows";
import { sceneAt, turnAt } from "../state/scene";
import { countTurns, positionOf, statusOf } from "./fans";
import { variablesAfter } from "./variables";

const log = (...rows: object[]) => rows.map((row, index) => ({ seq: index + 1, t: index, item: null, ...row }) as Row);
const item = (index: number, fan = 2) => ({ fan, index, text: `item ${index}` });
const variable = (value: string, more = {}) => ({ kind: "variable", id: "variable:0:x", name: "x", value, ...more });

const rows = log(
  variable("first"),
  { kind: "turn", number: -1, node: "check" },
  { kind: "guard", turn: 0, guardTurn: -1, passed: true },
  { kind: "turn", number: 1, node: "plan" },
  variable("planned", { turn: 1 }),
  { kind: "progress", number: 1, outcome: "reply" },
  { kind: "fan", fan: 2, turn: 1, count: 2 },
  { kind: "turn", number: 2, node: "work", item: item(0) },
  { kind: "turn", number: 3, node: "work", item: item(1) },
  variable("own", { id: "variable:3:x", turn: 2, item: item(0) }),
  { kind: "progress", number: 2, outcome: "failed" },
  { kind: "flow", turn: 2, item: item(0) },
  { kind: "progress", number: 3, outcome: "reply" },
  variable("merged"),
  { kind: "flow", turn: 3 },
  { kind: "turn", number: 4, node: "write" },
);
const scene = sceneAt(rows);

test("a fan is one entry, and a guard has its verdict", () => {
  assert.deepEqual(
    scene.outline.map((entry) => (entry.kind === "fan" ? entry.items.length : entry.node)),
    ["check", "plan", 2, "write"],
  );
  assert.deepEqual([turnAt(scene, -1)?.verdict, scene.prelude], [rows[2], []]);
  assert.deepEqual(
    [countTurns(scene.outline), positionOf(scene.outline, 3), positionOf(scene.outline, 9)],
    [4, 3, null],
  );
});

test("a flow stays with its item, and the one out of the fan follows the fan", () => {
  const moves = [turnAt(scene, 2), turnAt(scene, 3), scene.fans.get(2)].map((entry) => entry?.moves);
  assert.deepEqual(moves, [[rows[11]], [], [rows[14]]]);
});

test("an item's status follows a replay", () => {
  const at = (seq: number) =>
    sceneAt(rows, seq)
      .fans.get(2)
      ?.items.map((one) => statusOf(one, new Map()));
  assert.deepEqual([at(8), at(11), at(13)], [["running"], ["failed", "running"], ["failed", "done"]]);
});

test("each turn has the state that it left, and an item never a sibling's", () => {
  const after = (number: number | null) => variablesAfter(rows, scene, turnAt(scene, number)).map(({ value }) => value);
  assert.deepEqual([1, 2, 3, null].flatMap(after), ["planned", "own", "planned", "merged"]);
});

test("items side by side share one lane", () => {
  const lanes = lanesOf(scene).map(({ node, rows }) => `${node} ${rows}`);
  assert.deepEqual(lanes, ["check 1", "plan 1", "work 2", "write 1"]);
});

test("a fan inside an item is listed there, and an empty one is followed by its flow", () => {
  const nested = log(
    { kind: "turn", number: 1 },
    { kind: "fan", fan: 2, turn: 1, count: 1 },
    { kind: "turn", number: 2, item: item(0) },
    { kind: "fan", fan: 4, turn: 2, count: 0, item: item(0) },
    { kind: "flow", turn: 2, item: item(0) },
  );
  const { outline, fans } = sceneAt(nested);
  assert.deepEqual([outline.length, fans.get(2)?.items[0]?.entries.length, fans.get(4)?.moves], [2, 2, [nested[4]]]);
});

test("an item that ends badly after a good turn is not done", () => {
  const stalled = log(
    { kind: "fan", fan: 2, count: 1 },
    { kind: "turn", number: 1, item: item(0) },
    { kind: "progress", number: 1, outcome: "reply" },
    { kind: "return", turn: 1, failure: "No edge matches.", item: item(0) },
  );
  assert.deepEqual(
    sceneAt(stalled)
      .fans.get(2)
      ?.items.map((one) => statusOf(one, new Map())),
    ["failed"],
  );
});
