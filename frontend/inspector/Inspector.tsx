import { type ReactNode, useEffect, useMemo, useState } from "react";
import { createPortal } from "react-dom";
import { Ending } from "./conversation/Ending";
import type { TurnActions } from "./conversation/TurnCard";
import { MODES, spent } from "./format";
import { History } from "./graph/History";
import { Timeline } from "./graph/Timeline";
import { Topology } from "./graph/Topology";
import type { Page } from "./page";
import { Details } from "./panels/Details";
import { Findings } from "./panels/Findings";
import { Fork } from "./panels/Fork";
import { Meters } from "./panels/Meters";
import { RequestDialog } from "./panels/RequestDialog";
import { Status } from "./Status";
import { Stop } from "./Stop";
import { hasEnded } from "./state/ended";
import { refreshNeedsYou } from "./state/needsYou";
import { usePlace } from "./state/place";
import { stepper, useReplayKeys } from "./state/replay";
import { type Scene, sceneAt, seqAt, turnAt } from "./state/scene";
import { useLiveRun } from "./state/useLiveRun";
import { useNow } from "./state/useNow";

/** Puts what changes into the header that the server made. */
function Slot({ id, children }: { id: string; children: ReactNode }) {
  const slot = document.getElementById(id);
  return slot && createPortal(children, slot);
}

function fallbacksOf({ turns, guards }: Scene): string[] {
  const items = [...guards, ...turns].flatMap((turn) => turn.items);
  const failures = items.flatMap((item) => (item.kind === "reply" && item.failure?.fallback) || []);
  return failures.length > 0 ? [`fell back to ${[...new Set(failures)].join(", ")}`] : [];
}

/** How the models acted. A dry run has a label of its own. */
function modesOf({ turns }: Scene): string[] {
  const used = new Set(turns.flatMap(({ items }) => items.flatMap((item) => (item.kind === "call" ? item.mode : []))));
  return [...used].filter((mode) => mode !== "dry-run").map((mode) => MODES[mode].label);
}

const handsOff = ({ limits }: Page): boolean => Object.values(limits).some(({ handoffs }) => handoffs !== null);

/** The review bundle has the dialog. */
const askToCorrect = (turn: number) => document.dispatchEvent(new CustomEvent("inspector:correct", { detail: turn }));

export function Inspector({ page: first }: { page: Page }) {
  const live = useLiveRun(first.id);
  const { rows, reading } = live;
  const page = useMemo(() => ({ ...first, ...reading?.page }), [first, reading]);
  const [place, go] = usePlace();
  const [forking, setForking] = useState<number | "end" | null>(null);
  // Where the playhead was let go, which may lie between two events.
  const [dragged, setDragged] = useState({ seq: 0, t: 0 });
  const whole = useMemo(() => sceneAt(rows), [rows]);
  const scene = useMemo(() => (place.at === null ? whole : sceneAt(rows, place.at)), [rows, whole, place.at]);
  const ended = hasEnded(whole.run?.status);
  const now = useNow(live, whole.run?.status);
  const atEvent = (seq: number) => (seq === dragged.seq ? dragged.t : (rows.findLast((row) => row.seq <= seq)?.t ?? 0));
  const at = place.at === null ? null : atEvent(place.at);

  const actions = useMemo<TurnActions>(
    () => ({
      select: (turn) => go({ turn }),
      showCall: (turn, call) => go({ turn, call }),
      fork: page.mayFork ? setForking : undefined,
      correct: page.mayEdit && handsOff(page) ? askToCorrect : undefined,
    }),
    [go, page],
  );
  const select = (turn: number) =>
    go({ turn, tab: place.tab === "state" ? "state" : "conversation", ...(!turnAt(scene, turn) && { at: null }) });
  const scrub = (t: number | null) => {
    const seq = t === null ? null : seqAt(rows, t);
    setDragged({ seq: seq ?? 0, t: t ?? 0 });
    go({ at: seq, turn: null });
  };
  const modes = useMemo(() => [...fallbacksOf(whole), ...modesOf(whole)], [whole]);
  const step = stepper(rows, whole, scene, place, go);
  useReplayKeys(step, whole, go);
  useEffect(() => {
    document.body.classList.toggle("run-ended", ended);
  }, [ended]);
  useEffect(() => {
    const heading = document.getElementById("run-title");
    if (heading) heading.title = heading.textContent = page.title;
  }, [page.title]);
  const unanswered = whole.asks.size === 0 ? null : ended ? 0 : whole.asks.size - whole.answers.size;
  useEffect(() => {
    if (unanswered !== null) refreshNeedsYou();
  }, [unanswered]);

  const seen =
    place.call &&
    [...whole.turns, ...whole.guards].find((turn) =>
      turn.items.some((item) => item.kind === "call" && item.seq === place.call),
    );
  const forked = typeof forking === "number" ? whole.turns[forking - 1] : undefined;
  return (
    <>
      <Slot id="run-status">
        <Status run={scene.run} connection={live.connection} replaying={at !== null} />
      </Slot>
      <Slot id="run-usage">{[...modes, ...(scene.run ? spent(scene.run.usage) : [])].map((part) => ` · ${part}`)}</Slot>
      <Slot id="run-meters">
        <Meters limits={page.limits} scene={scene} now={at ?? now} />
      </Slot>
      <Slot id="run-stop">{whole.run && !ended && !page.observed && <Stop run={page.id} />}</Slot>
      <Ending page={page} scene={scene} onChange={() => setForking("end")} />
      <History scene={scene} selected={place.turn} onSelect={select} />
      <div className="stage">
        <section className="panel topology" aria-label="Topology">
          <div className="panel-head">
            <h2>Topology</h2>
            <span className="spacer" />
            <span className="legend taken">taken, with the turn it began</span>
            <span className="legend untaken">
              {page.observed
                ? "taken in other runs"
                : page.untakenLeftOut
                  ? "any handoff is allowed"
                  : "allowed, not taken"}
            </span>
          </div>
          <div className="canvas">
            <Topology page={page} whole={whole} scene={scene} selected={place.turn} onSelect={select} />
            <Findings page={page} findings={[...scene.findings.values()]} onSelect={select} />
          </div>
        </section>
        <Details
          page={page}
          live={live}
          scene={scene}
          hasState={whole.variables.size > 0}
          ended={ended}
          place={place}
          go={go}
          actions={actions}
        />
      </div>
      <Timeline
        whole={whole}
        now={now}
        at={at}
        turnShown={scene.turns.length}
        selected={place.turn}
        onSelect={select}
        onScrub={scrub}
        step={step}
      />
      {seen && place.call && (
        <RequestDialog
          key={reading?.number}
          run={page.id}
          turn={seen}
          call={place.call}
          onPick={(call) => go({ call })}
          onClose={() => go({ call: null })}
        />
      )}
      {forking && (
        <Fork
          page={page}
          turn={forked ?? null}
          memory={[...sceneAt(rows, forked?.progress?.seq).memory.values()]}
          onClose={() => setForking(null)}
        />
      )}
    </>
  );
}
