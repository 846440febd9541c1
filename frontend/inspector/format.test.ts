import assert from "node:assert/strict";
import { test } from "node:test";
import { clock, count, dollars, duration, levelOf, nameOf } from "./format";

test("a duration takes the unit that suits it, and never reads 1000 ms or 60 s", () => {
  const spelt = [0.0001, 0.25, 0.9996, 9.96, 59.6, 3725].map(duration);
  assert.deepEqual(spelt, ["<1 ms", "250 ms", "1.0 s", "10 s", "1 min 0 s", "1 h 2 min"]);
});

test("a clock shows hours only when there are some", () => {
  assert.deepEqual([5.9, 65, 3605].map(clock), ["0:05", "1:05", "1:00:05"]);
});

test("a small or unknown cost is never shown as free", () => {
  assert.deepEqual([null, 0, 0.00001, 0.0123, 1.5].map(dollars), ["unknown", "$0.00", "<$0.0001", "$0.0123", "$1.50"]);
});

test("a count has its separator and its plural", () => {
  assert.deepEqual([count(1, "turn"), count(1200, "turn")], ["1 turn", "1,200 turns"]);
});

test("a path parts into its team and its name", () => {
  assert.deepEqual([levelOf("a/b/c"), nameOf("a/b/c"), levelOf("c"), nameOf("c")], ["a/b", "c", "", "c"]);
});
