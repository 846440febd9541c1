import assert from "node:assert/strict";
import { test } from "node:test";
import { conditionLabel, withSubject, withTest } from "./conditions";
import { read, type Value, write } from "./value";

const plain = (value: Value | undefined) => (value === undefined ? value : JSON.parse(write(value)));

test("every form of condition reads as a phrase", () => {
  const labels = {
    '"failed"': "if it fails",
    '"otherwise"': "otherwise",
    '{"equals": "yes"}': "if it is “yes”",
    '{"contains": "DONE"}': "if it contains “DONE”",
    '{"field": "tier", "one_of": ["gold", 2]}': "if tier is gold or 2",
    '{"value": "{state.booking.verified}", "equals": true}': "if booking.verified = true",
    '{"field": "score", "above": "{input.least}"}': "if score > input.least",
    '{"field": "score", "above": 1, "below": 5}': "if score is between 1 and 5",
  };
  for (const [condition, label] of Object.entries(labels)) assert.equal(conditionLabel(read(condition)), label);
});

test("a change of subject keeps the test, and never leaves both a field and a value", () => {
  const condition = read('{"field": "score", "above": 3}');
  assert.deepEqual(plain(withSubject(condition, "value")), { value: "", above: 3 });
  assert.deepEqual(plain(withSubject(condition, "reply")), { above: 3 });
  assert.deepEqual(plain(withSubject(read('{"contains": ""}'), "field")), { field: "", equals: true });
  assert.equal(withSubject(condition, "always"), undefined);
});

test("a change of test keeps what it compares with, where it fits", () => {
  const condition = read('{"field": "n", "one_of": [3, 4]}');
  assert.deepEqual(plain(withTest(condition, "between")), { field: "n", above: 3, below: "" });
  assert.deepEqual(plain(withTest(condition, "contains")), { field: "n", contains: "3" });
  assert.deepEqual(plain(withTest(read('{"equals": true}'), "below")), { below: "" });
});
