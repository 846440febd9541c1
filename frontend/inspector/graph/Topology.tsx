import { type KeyboardEvent, useMemo } from "react";
import type { Route } from "../../graph/geometry";
import { classes, count, dotted, duration, nameOf, spent } from "../format";
import type { Page, Shape } from "../page";
import type { GuardRow } from "../rows";
import { activityOf, isOpen, type Scene, type Turn, turnAt } from "../state/scene";
import { type Line, labelOf, pillWidth, routed, turnsByLine } from "./links";
import { Viewport } from "./Viewport";

interface Props {
  page: Page;
  /** The run so far, which fixes where lines go so that a replay moves none. */
  whole: Scene;
  scene: Scene;
  selected: number | null;
  onSelect: (turn: number) => void;
}

export function Topology({ page, whole, scene, selected, onSelect }: Props) {
  const widths = useMemo(
    () =>
      JSON.stringify([...turnsByLine(whole.hops)].map(([key, all]) => [key, labelOf(all, null).replace(/\d/g, "0")])),
    [whole],
  );
  const lines = useMemo(() => routed(page.shapes, page.edges, new Map(JSON.parse(widths))), [page, widths]);
  const begun = useMemo(() => turnsByLine(scene.hops), [scene]);
  const all = [...scene.turns, ...scene.guards];
  const open = all.filter(isOpen);
  const picked = turnAt(scene, selected);
  const lit = picked ? [picked.number] : open.map((turn) => turn.number);
  // Picking the same thing again goes on to its next turn.
  const cycle = (turns: number[]) => {
    const next = selected && turns.includes(selected) ? turns[turns.indexOf(selected) + 1] : undefined;
    if (turns[0]) onSelect(next ?? turns[0]);
  };
  const taken = lines.flatMap((line) => {
    const turns = begun.get(line.key);
    return turns ? [{ line, turns, lit: lit.some((turn) => turns.includes(turn)) }] : [];
  });
  // The turns that a fan began say less than how many items it had.
  const itemsOn = (turns: number[]) => {
    const opensItem = (turn?: Turn) =>
      turn?.item && scene.fans.get(turn.item.fan)?.items[turn.item.index]?.turns[0] === turn;
    return turns.length > 1 && turns.every((each) => opensItem(turnAt(scene, each)))
      ? count(turns.length, "item")
      : undefined;
  };
  const turnsOf = (path: string) => all.filter((turn) => turn.node === path).map((turn) => turn.number);

  return (
    <Viewport shapes={page.shapes} lines={lines}>
      {page.shapes.map((shape) => shape.kind === "team" && <Frame key={shape.path} shape={shape} />)}
      {page.shapes.map((shape) => shape.kind === "end" && <End key={shape.path} shape={shape} />)}
      {lines.map((line) => !begun.has(line.key) && line.allowed && <Edge key={line.key} line={line} times={0} />)}
      {taken.map(({ line, turns, lit }) => (
        <Edge key={line.key} line={line} times={turns.length || 1} lit={lit} />
      ))}
      {page.shapes.map((shape) => {
        const [active, ...others] = open.filter((turn) => turn.node === shape.path);
        return (
          shape.kind !== "team" &&
          shape.kind !== "end" && (
            <Box
              key={shape.path}
              shape={shape}
              totals={scene.nodes.get(shape.path)}
              activity={
                others.length > 0 ? `${others.length + 1} at work` : active && activityOf(active, scene.answers)
              }
              verdict={scene.guards.findLast((turn) => turn.node === shape.path)?.verdict}
              selected={picked?.node === shape.path}
              onPick={() => cycle(turnsOf(shape.path))}
            />
          )
        );
      })}
      {taken
        .filter(({ turns }) => turns.length > 0)
        .map(({ line, turns, lit }) => (
          <Numbers
            key={line.key}
            line={line}
            text={itemsOn(turns) ?? labelOf(turns, selected)}
            lit={lit}
            onPick={() => cycle(turns)}
          />
        ))}
    </Viewport>
  );
}

const pressable = (onPick: () => void) => ({
  role: "button",
  tabIndex: 0,
  onClick: onPick,
  onKeyDown: (event: KeyboardEvent) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    onPick();
  },
});

function Frame({ shape: { path, colour, x, y, width, height, entry } }: { shape: Shape }) {
  return (
    <g className={`frame agent-${colour}`} transform={`translate(${x} ${y})`}>
      <rect width={width} height={height} rx={16} />
      <text x={16} y={24}>
        {nameOf(path)} <tspan>{dotted(["team", entry && "entry"])}</tspan>
      </text>
    </g>
  );
}

function End({ shape: { x, y, width, height } }: { shape: Shape }) {
  return (
    <g className="end-node" transform={`translate(${x} ${y})`}>
      <rect width={width} height={height} rx={height / 2} />
      <text x={width / 2} y={height / 2 + 4}>
        END
      </text>
    </g>
  );
}

function Edge({ line, times, lit }: { line: Line & Route; times: number; lit?: boolean }) {
  return (
    <g className={classes("edge", line.kind, times ? "taken" : "untaken", lit && "lit")}>
      <title>{dotted([`${line.from} ${line.twoWay ? "↔" : "→"} ${line.to}`, line.kind, line.when])}</title>
      <path className="line" d={line.path} strokeWidth={times ? Math.min(1.7 + Math.log2(times), 5) : 1.2} />
      {!line.twoWay && <path className="arrow" d={line.arrow} />}
    </g>
  );
}

function Numbers({ line, text, lit, onPick }: { line: Line & Route; text: string; lit: boolean; onPick: () => void }) {
  const width = pillWidth(text);
  return (
    <g
      className={classes("numbers", lit && "lit")}
      transform={`translate(${line.label.x} ${line.label.y})`}
      aria-label={`${line.from} to ${line.to}: turn ${text}`}
      {...pressable(onPick)}
    >
      <rect x={-width / 2} y={-11} width={width} height={22} rx={11} />
      <text y={4}>{text}</text>
    </g>
  );
}

interface BoxProps {
  shape: Shape;
  totals: ReturnType<Scene["nodes"]["get"]>;
  activity?: string;
  verdict?: GuardRow;
  selected: boolean;
  onPick: () => void;
}

const KINDS: Partial<Record<Shape["kind"], string>> = { tool: "tool", human: "person", reply: "reply" };

function Box({ shape, totals, activity, verdict, selected, onPick }: BoxProps) {
  const { path, x, y, width, height } = shape;
  const did = verdict ? (verdict.passed ? "passed" : "blocked") : count(totals?.turns ?? 0, "turn");
  const done = totals ? [did, duration(totals.seconds)] : ["not reached"];
  const note = activity
    ? `${activity}…`
    : dotted([shape.guard ? "guard" : KINDS[shape.kind], ...done, shape.entry && "entry"]);
  return (
    <g
      className={classes(
        "node",
        `agent-${shape.colour}`,
        activity && "open",
        !totals && "unreached",
        verdict?.passed === false && "blocked",
      )}
      transform={`translate(${x} ${y})`}
      data-node={path}
      aria-current={selected}
      {...(totals && pressable(onPick))}
    >
      <title>{dotted([path, ...(totals ? spent(totals.usage) : [])])}</title>
      <rect className="halo" x={-4} y={-4} width={width + 8} height={height + 8} rx={14} />
      <rect className="box" width={width} height={height} rx={10} />
      <foreignObject width={width} height={height}>
        <div className="node-text">
          <span className="dot" />
          <bdi className="truncate">{nameOf(path)}</bdi>
          <small className="truncate">{note}</small>
        </div>
      </foreignObject>
    </g>
  );
}
