import assert from "node:assert/strict";
import { test } from "node:test";
import { CLASH, changeBetween, changedPlaces } from "./changes";
import { getIn, read } from "./value";

const before = read(`{"nodes": {"a": {"prompt": "1"}, "b": {"prompt": "1"}}, "layout": {"a": [0, 0]}}`);
const after = read(`{"nodes": {"a": {"prompt": "1"}, "b": {"prompt": "2"}, "c": {}}, "layout": {"a": [9, 9]}}`);

test("the changed places leave out where boxes stand", () => {
  assert.deepEqual(changedPlaces(before, after), [
    ["nodes", "b", "prompt"],
    ["nodes", "c"],
  ]);
});

test("a change is made to an earlier draft, which keeps what was its own", () => {
  const earlier = read(`{"nodes": {"a": {}, "b": {"prompt": "1"}}, "layout": {"a": [0, 0]}}`);
  assert.deepEqual(
    changeBetween(before, after)?.(earlier),
    read(`{"nodes": {"a": {}, "b": {"prompt": "2"}, "c": {}}, "layout": {"a": [9, 9]}}`),
  );
});

test("a draft that differs where the change was made clashes with it", () => {
  const earlier = read(`{"nodes": {"a": {}, "b": {"prompt": "0"}}, "layout": {"a": [0, 0]}}`);
  assert.equal(changeBetween(before, after)?.(earlier), CLASH);
});

test("what a change leaves alone stays the same object", () => {
  const changed = changeBetween(before, after)?.(before);
  assert.ok(changed !== CLASH);
  assert.equal(getIn(changed, ["nodes", "a"]), getIn(before, ["nodes", "a"]));
});
