import assert from "node:assert/strict";
import { test } from "node:test";
import { renameInput, renameVariable } from "./placeholders";
import { removeNode, renameNode, repointTool } from "./references";
import { entryOf, inputsOf } from "./team";
import { asMapping, read, write } from "./value";

const draftOf = (team: object) => asMapping(read(JSON.stringify(team)));
const plain = (draft: ReturnType<typeof draftOf>) => JSON.parse(write(draft));

/** A team that uses each of its names in every place that can refer to one. */
function team({ node = "plan", tool = "look", input = "city", variable = "seat" }) {
  const text = `{node.${node}.steps} {node.plan.b} {input.${input}} {${input}} {state.${variable}.row} {other}`;
  const condition = { value: text, one_of: [text] };
  return {
    inputs: { [input]: "" },
    state: { [variable]: 1 },
    input_guards: [{ node, pass_if: condition, reply: text }],
    nodes: {
      [node]: { prompt: text, save_as: variable },
      "plan.b": { kind: "tool", tool, arguments: { deep: [{ text }] } },
      crew: { kind: "team", nodes: { say: { kind: "reply", text } } },
    },
    edges: [{ from: "plan.b", to: "crew", when: text, each: text, if: condition, run: tool }],
    tools: { [tool]: { given: { text }, save_as: variable, reply: "{city} is a parameter here" } },
  };
}
const draft = draftOf(team({}));

test("a rename follows into guards, run and every placeholder", () => {
  assert.deepEqual(plain(renameNode(draft, [], "plan", "lead")), team({ node: "lead" }));
  assert.deepEqual(plain(repointTool(draft, [], "look", "find")), team({ tool: "find" }));
  assert.deepEqual(plain(renameInput(draft, [], "city", "town")), team({ input: "town" }));
  assert.deepEqual(plain(renameVariable(draft, "seat", "place")), team({ variable: "place" }));
});

test("a placeholder that means a nested team's own node is left alone", () => {
  const prompt = "{node.a} {node.crew/a}";
  const nested = draftOf({ nodes: { a: { prompt }, crew: { kind: "team", nodes: { a: { prompt } } } } });
  const { z, crew } = plain(renameNode(nested, [], "a", "z")).nodes;
  assert.deepEqual([z.prompt, crew.nodes.a.prompt], ["{node.z} {node.crew/a}", prompt]);
  assert.equal(plain(renameNode(nested, ["crew"], "a", "z")).nodes.a.prompt, "{node.a} {node.crew/z}");
});

test("a removed node takes its guard, and a removed tool its run", () => {
  assert.equal(plain(removeNode(draft, [], "plan")).input_guards, undefined);
  assert.equal("run" in plain(repointTool(draft, [], "look")).edges[0], false);
});

test("a guard is not the entry, though it comes first", () => {
  assert.equal(entryOf(draft), "plan.b");
});

test("a run asks for no input that the items of a list fill", () => {
  const fanned = draftOf({
    inputs: { who: "Who", plan: { ask: "Which", default: "" } },
    nodes: { a: {}, crew: { kind: "team", inputs: { question: "" } } },
    edges: [{ from: "a", to: "crew", each: [] }],
  });
  assert.deepEqual(inputsOf(fanned), [
    ["who", { ask: "Who" }],
    ["plan", { ask: "Which", fallback: "" }],
  ]);
});
