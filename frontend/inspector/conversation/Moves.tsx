import type { ReactNode } from "react";
import { classes, sentence } from "../format";
import type { Move } from "../rows";

/** Where control went after a turn. */
export function Moves({ moves }: { moves: Move[] }) {
  return moves.map((move) => (
    <p key={move.id} className={classes("move", move.kind, move.kind === "return" && move.failure && "failed")}>
      {describe(move)}
    </p>
  ));
}

const name = (text: string) => (
  <b>
    <bdi>{text}</bdi>
  </b>
);

const quoted = (text: string) => text && <q dir="auto">{text}</q>;

function describe(move: Move): ReactNode {
  switch (move.kind) {
    case "handoff":
      return (
        <>
          → {name(move.to)} {quoted(move.message)} {move.context && <code>{move.context}</code>}
        </>
      );
    case "delegate":
      return (
        <>
          ↳ asks {name(move.to)} {quoted(move.message)}
        </>
      );
    case "flow":
      return (
        <>
          ⇒ flows to {name(move.to.join(", "))} {move.to.length > 1 && "side by side"}
        </>
      );
    case "guard":
      return (
        <>
          {move.passed ? "✓" : "✕"} {name(move.node)} {move.passed ? "passed" : "blocked"} the{" "}
          {move.stage === "input" ? "message" : "output"} {quoted(move.error || move.reply)}
        </>
      );
    case "failed":
      return <>✕ failed {quoted(move.error)}</>;
    case "return":
      return (
        <>
          ↩ {name(move.node)} {move.failure ? `failed (${sentence(move.reason).toLowerCase()})` : "is done"}
          {move.caller && <>, back to {name(move.caller)}</>} {quoted(move.failure)}
        </>
      );
    case "forked":
      return (
        <>
          <b>Forked here</b> from <a href={`/runs/${move.source}/?turn=${move.turn}`}>the original run</a>
          {move.change && ": "}
          <bdi>{move.change}</bdi>.
        </>
      );
    case "resumed":
      return "The run was interrupted here by a restart or a lost worker, and carried on from its log.";
  }
}
