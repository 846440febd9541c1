import assert from "node:assert/strict";
import { test } from "node:test";
import type { Row } from "../rows";
import { activityOf, endOfStep, isOpen, outcomeOf, sceneAt, seqAt, startedWith } from "./scene";

/** Each row is stamped with its position, and has only the fields that its test reads. */
const log = (...rows: object[]) => rows.map((row, index) => ({ seq: index + 1, t: index, ...row }) as Row);

const rows = log(
  { kind: "turn", number: 1, node: "desk" },
  { kind: "memory", id: "memory:user:name", value: "kept" },
  { kind: "ask", turn: 1, question: "q1" },
  { kind: "answer", question: "q1" },
  { kind: "tool", turn: 1 },
  { kind: "memory", id: "memory:user:name", value: null },
  { kind: "progress", number: 1, outcome: "handoff" },
  { kind: "handoff", turn: 1, to: "billing" },
);

test("replay shows what an open turn was doing at each event", () => {
  const doing = [1, 3, 4, 5]
    .map((seq) => sceneAt(rows, seq))
    .map((at) => at.turns.map((t) => activityOf(t, at.answers)));
  assert.deepEqual(doing.flat(), ["working", "waiting for a person", "working", "using a tool"]);
});

test("a turn is open until it has an outcome, and its moves follow it", () => {
  assert.deepEqual([sceneAt(rows, 6).turns.map(isOpen), sceneAt(rows).turns.map(isOpen)], [[true], [false]]);
  assert.deepEqual(sceneAt(rows).turns[0]?.moves, [rows[7]]);
});

test("a forgotten fact is there only before it was forgotten", () => {
  assert.deepEqual([sceneAt(rows, 5).memory.size, sceneAt(rows).memory.size], [1, 0]);
});

test("a time on the timeline gives the last event by then", () => {
  assert.deepEqual([seqAt(rows, -1), seqAt(rows, 2.5), seqAt(rows, 99)], [1, 3, 8]);
});

const branches = log(
  { kind: "turn", number: 1, after: [] },
  { kind: "progress", number: 1, outcome: "reply" },
  { kind: "turn", number: 2, after: [1] },
  { kind: "turn", number: 3, after: [1] },
  { kind: "progress", number: 2, outcome: "reply" },
  { kind: "turn", number: 4, after: [2] },
  { kind: "progress", number: 4, outcome: "reply" },
  { kind: "turn", number: 5, after: [4] },
);

test("only turns that started together are shown as side by side", () => {
  const { turns } = sceneAt(branches);
  const joined = turns.map((turn, index) => startedWith(turn, turns[index - 1]));
  assert.deepEqual(joined, [false, false, true, false, false]);
});

test("a step to a side-by-side turn goes to where that turn has ended", () => {
  const steps = [1, 2, 3, 4].map((number) => endOfStep(sceneAt(branches), number));
  assert.deepEqual(steps, [2, 5, null, 7]);
});

test("a restart stands where it happened, and cuts off the tool that was running", () => {
  const tool = { kind: "tool", turn: 1, call: "c" };
  const rows = log({ kind: "turn", number: 1 }, tool, { kind: "resumed", turn: 1 }, tool, { ...tool, kind: "result" });
  const [turn] = sceneAt(rows).turns;
  const outcomes = turn?.items.map((item) => (item.kind === "tool" ? outcomeOf(item, turn) : item.kind));
  assert.deepEqual(outcomes, ["cut off", "resumed", rows[4], "result"]);
});
