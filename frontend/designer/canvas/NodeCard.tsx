import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { memo } from "react";
import { colourOf } from "../document/colouring";
import {
  arrivalsAt,
  END,
  entryOf,
  guardsOf,
  isGuard,
  kindOf,
  type Level,
  nodePlace,
  nodesOf,
  pathOf,
  teamAt,
  toolsAt,
} from "../document/team";
import { asList, asMapping, asText, getIn, type Mapping } from "../document/value";
import { page } from "../page";
import { useSeverity } from "../state/checks";
import { editor, useValue } from "../state/editor";
import { trail } from "../state/trail";

export type Card = Node<{ name: string; position: number; level: Level }, "card">;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function agentFacts(draft: Mapping, level: Level, agent: Mapping): (string | false)[] {
  const tools = asList(agent.get("tools"));
  const defined = tools.length > 0 ? toolsAt(draft, level) : undefined;
  const asking = tools.filter((tool) => getIn(defined, [asText(tool), "approval"]) === true).length;
  return [
    agent.get("must_hand_off") === true && "only routes",
    tools.length > 0 && counted(tools.length, "tool"),
    asking > 0 && `${asking} ${asking === 1 ? "needs" : "need"} approval`,
    agent.has("output_schema") && "JSON reply",
    asText(agent.get("model")) || (tools.length === 0 && "default model"),
  ];
}

function facts(draft: Mapping, level: Level, name: string): string {
  const node = teamAt(draft, [...level, name]);
  const ofKind = {
    agent: () => agentFacts(draft, level, node),
    team: () => [`team of ${nodesOf(node).size}`, "double-click to open"],
    tool: () => ["tool step", asText(node.get("tool"))],
    human: () => ["waits for a person"],
    reply: () => ["says a fixed text"],
  }[kindOf(node)]();
  const guards = guardsOf(teamAt(draft, level)).filter((guard) => guard.node === name);
  const all = [
    ...new Set(guards.map(({ list }) => (list === "input_guards" ? "checks each message" : "checks the output"))),
    arrivalsAt(teamAt(draft, level), name).includes(true) && "once for each item",
    node.get("join") === true && "joins branches",
    node.has("save_as") && `saves ${asText(node.get("save_as"))}`,
    ...ofKind,
  ];
  return all.filter(Boolean).join(" · ");
}

function Box({ name, level }: Card["data"]) {
  const place = nodePlace(level, name);
  const path = pathOf(level, name);
  const node = asMapping(useValue(place));
  const isEntry = editor.use(({ draft }) => entryOf(teamAt(draft, level)) === name);
  const judges = editor.use(({ draft }) => isGuard(teamAt(draft, level), name));
  const summary = editor.use(({ draft }) => facts(draft, level, name));
  const colour = editor.use(({ draft }) => colourOf(draft, path));
  const severity = useSeverity(place);
  const isActive = trail.use(({ active }) => active.has(path));
  const turns = trail.use((state) => state.turns.get(path));
  const about = ["description", "role", "prompt", "task", "text"].map((key) => asText(node.get(key))).find(Boolean);
  return (
    <div
      className={`box ${kindOf(node)} ${colour}${isEntry ? " entry" : ""}${judges ? " guard" : ""}${isActive ? " active" : ""}`}
      data-node={name}
    >
      <div className="box-title">
        <span className="dot" />
        <b dir="auto">{name}</b>
        {isEntry && <span className="entry-tag">entry</span>}
        {judges && <span className="entry-tag guard-tag">guard</span>}
        {severity && (
          <span className={`mark ${severity}`} role="img" aria-label={`Has a check: ${severity}`}>
            !
          </span>
        )}
      </div>
      <div className={about ? "box-about" : "box-about muted"} dir="auto">
        {about?.slice(0, 120) ?? "No description yet"}
      </div>
      <div className="box-facts">{summary}</div>
      {turns && <span className="turn-number">{turns}</span>}
      {page.canEdit && !judges && (
        <Handle type="source" position={Position.Right} title="Drag to another node to connect" />
      )}
    </div>
  );
}

export const NodeCard = memo(
  ({ data }: NodeProps<Card>) => (data.name === END ? <div className="box end">END</div> : <Box {...data} />),
  (before, after) => before.data === after.data,
);
