import assert from "node:assert/strict";
import { test } from "node:test";
import { asMapping, freeName, getIn, mapIn, read, readIfJson, renameIn, setIn, write } from "./value";

test("a document keeps its keys' order, odd keys and long numbers", () => {
  const text = '{"b": 1, "2": [true, null], "__proto__": {"a\\":": "x\\": y"}, "1": 0.5}';
  assert.equal(write(read(text)), text);
});

test("text that is not JSON, or holds an infinite number, is not read", () => {
  assert.equal(readIfJson("{a: 1}"), undefined);
  assert.equal(readIfJson("1e999"), undefined);
});

test("a change copies its own path and shares the rest", () => {
  const before = asMapping(read('{"nodes": {"a": {"prompt": "x"}, "b": {}}}'));
  const after = setIn(before, ["nodes", "a", "prompt"], "y");
  assert.equal(getIn(before, ["nodes", "a", "prompt"]), "x");
  assert.equal(getIn(after, ["nodes", "a", "prompt"]), "y");
  assert.equal(getIn(after, ["nodes", "b"]), getIn(before, ["nodes", "b"]));
  assert.equal(setIn(after, ["nodes", "a", "prompt"], "y"), after);
});

test("setting nothing removes a key or an item", () => {
  const draft = asMapping(read('{"a": [1, 2, 3], "b": 1}'));
  assert.equal(write(setIn(setIn(draft, ["a", 1], undefined), ["b"], undefined)), '{"a": [1, 3]}');
  assert.equal(write(mapIn(draft, ["a"], (item) => (item === 1 ? undefined : item))), '{"a": [2, 3], "b": 1}');
});

test("a renamed key stays where it stood", () => {
  assert.equal(write(renameIn(asMapping(read('{"a": 1, "b": 2}')), [], "a", "z")), '{"z": 1, "b": 2}');
});

test("a free name counts on from its stem", () => {
  assert.equal(freeName("agent", new Set()), "agent");
  assert.equal(freeName("agent_2", new Set(["agent", "agent_2"])), "agent_3");
});
