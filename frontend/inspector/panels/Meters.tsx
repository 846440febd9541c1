import { classes, clock, dollars, number } from "../format";
import type { Limits } from "../page";
import type { CountsRow } from "../rows";
import { isOpen, type Scene } from "../state/scene";

interface Reading {
  label: string;
  text: string;
  /** How near the limit is: it fires at 1. */
  share: number;
  about: string;
}

const NEAR = 0.75;

const outOf = (label: string, used: number, limit: number, about: string, write = number): Reading => ({
  label,
  text: `${write(used)} / ${write(limit)}`,
  share: limit ? used / limit : 0,
  about,
});

function counted(limits: Limits, counts: CountsRow | undefined): Reading[] {
  const { handoffs = 0, turns = 0, tokens = 0, cost = 0 } = counts ?? {};
  return [
    limits.handoffs !== null && outOf("Handoffs", handoffs, limits.handoffs, "max_handoffs"),
    outOf("Turns", turns, limits.turns, "max_iterations"),
    limits.tokens !== null && outOf("Tokens", tokens, limits.tokens, "max_total_tokens"),
    limits.cost !== null && outOf("Cost", cost, limits.cost, "max_cost", dollars),
    limits.window > 0 && {
      ...outOf("Repetition", counts?.repetition ?? 0, limits.window, ""),
      about: `The latest turns taken by fewer than ${limits.distinct} agents. ${limits.window} of them stop the run.`,
    },
  ].filter((reading) => reading !== false);
}

/** The limits on a single turn, for the turn that is, or was, nearest to each. */
function perTurn(limits: Limits, scene: Scene, now: number): Reading[] {
  let [seconds, calls] = [0, 0];
  for (const turn of scene.turns) {
    const { progress } = turn;
    const call = turn.items.at(-1);
    const running = isOpen(turn) && (call?.kind === "call" || call?.kind === "tool") ? now - call.t : 0;
    seconds = Math.max(seconds, (progress?.seconds ?? 0) + running);
    calls = Math.max(calls, progress?.usage.calls ?? 0);
  }
  return [
    outOf("Longest turn", seconds, limits.turnSeconds, "node_timeout", clock),
    outOf("Calls in a turn", calls, limits.calls, "max_model_calls"),
  ];
}

/** How near each limit is. The rarer ones are folded away until they come near. */
export function Meters({ limits, scene, now }: { limits: Record<string, Limits>; scene: Scene; now: number }) {
  const { "": outer, ...nested } = limits;
  if (!outer || !scene.run) return null;
  const seconds = scene.run.seconds + (scene.run.working ? Math.max(now - scene.run.t, 0) : 0);
  const time = outOf("Time", seconds, outer.seconds, "execution_timeout", clock);
  const main = [...counted(outer, scene.counts.get("")), time];
  const rare = [
    ...perTurn(outer, scene, now),
    ...Object.entries(nested).flatMap(([path, own]) =>
      counted(own, scene.counts.get(path)).map((reading) => ({ ...reading, label: `${path}: ${reading.label}` })),
    ),
  ];
  const near = rare.filter((reading) => reading.share >= NEAR).slice(0, 2);
  return (
    <div className="meters">
      {[...main, ...near].map(meter)}
      <details className="menu">
        <summary className="button quiet small" aria-label="More limits" title="More limits">
          ⋯
        </summary>
        <div className="menu-items stack">{rare.map(meter)}</div>
      </details>
    </div>
  );
}

function meter({ label, text, share, about }: Reading) {
  return (
    <div key={label} className={classes("meter", share >= 1 ? "danger" : share >= NEAR && "warn")} title={about}>
      <span>{label}</span>
      <b>{text}</b>
      <progress aria-label={label} value={Math.min(share, 1)} />
    </div>
  );
}
