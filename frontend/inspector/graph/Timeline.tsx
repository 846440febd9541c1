import { memo, type PointerEvent, useEffect, useMemo, useRef, useState } from "react";
import { classes, clock, dotted, duration } from "../format";
import type { IdleRow } from "../rows";
import { hasEnded } from "../state/ended";
import type { Step } from "../state/replay";
import { endOf, type Scene, turnAt } from "../state/scene";
import { isSameItem } from "../values/fans";
import { heightOf, LANE, type Lane, lanesOf, ticksOf } from "./lanes";
import { useSize } from "./useSize";

interface Props {
  whole: Scene;
  now: number;
  /** Where a replay stands on the timeline; null when there is none. */
  at: number | null;
  turnShown: number;
  selected: number | null;
  onSelect: (turn: number) => void;
  onScrub: (t: number | null) => void;
  step: Step;
}

const BAR = 16;
const AXIS = 22;
const EDGE = 14;
const DRAG_PIXELS = 4;
const MOST_ZOOM = 64;
const IDLE = { person: "Waited for a person", worker: "Waited for a worker", fork: "Forked after" };

export function Timeline({ whole, now, at, turnShown, selected, onSelect, onScrub, step }: Props) {
  const track = useRef<HTMLDivElement>(null);
  const pressed = useRef<{ x: number; turn: number; dragging: boolean }>(null);
  const [zoom, setZoom] = useState(1);
  const lanes = useMemo(() => lanesOf(whole), [whole]);
  const ended = hasEnded(whole.run?.status);
  const width = useSize(track).width * zoom;
  // A live axis grows in steps, so that the bars do not creep.
  const span = ended ? Math.max(now, 0.01) : 1.25 ** Math.ceil(Math.log(Math.max(now * 1.03, 4)) / Math.log(1.25));
  const scale = Math.max(width - 2 * EDGE, 1) / span;
  const height = Math.max(heightOf(lanes), LANE) + AXIS;
  const head = (at ?? now) * scale + EDGE;
  const picked = turnAt(whole, selected);
  const focus = at === null && picked ? picked.t * scale : head;
  useEffect(() => {
    const box = track.current;
    if (!box || pressed.current || (focus >= box.scrollLeft && focus <= box.scrollLeft + box.clientWidth)) return;
    box.scrollLeft = focus - box.clientWidth / 2;
  }, [focus]);

  const scrub = (event: PointerEvent) => {
    const t = (event.clientX - event.currentTarget.getBoundingClientRect().left - EDGE) / scale;
    onScrub(t >= now ? null : Math.max(t, 0));
  };
  const press = (event: PointerEvent) => {
    if (event.button !== 0) return;
    const turn = Number((event.target as Element).closest("[data-turn]")?.getAttribute("data-turn"));
    pressed.current = { x: event.clientX, turn, dragging: !turn };
    event.currentTarget.setPointerCapture(event.pointerId);
    if (!turn) scrub(event);
  };
  const move = (event: PointerEvent) => {
    if (!pressed.current) return;
    pressed.current.dragging ||= Math.abs(event.clientX - pressed.current.x) > DRAG_PIXELS;
    if (pressed.current.dragging) scrub(event);
  };
  const release = ({ type }: PointerEvent) => {
    if (type === "pointerup" && pressed.current?.dragging === false) onSelect(pressed.current.turn);
    pressed.current = null;
  };

  return (
    <section className="panel timeline" aria-label="Timeline">
      <div className="panel-head">
        <h2>Timeline</h2>
        <span className="steps">
          <IconButton label="Step back" icon="◀" onClick={() => step(-1)} />
          <IconButton label="Step forward" icon="▶" onClick={() => step(1)} />
        </span>
        <span className="muted hint">Drag to replay, or use the arrow keys</span>
        <span className="spacer" />
        {at === null && !ended && <span className="following">Following live</span>}
        {at !== null && (
          <button type="button" className="button small" aria-pressed="true" onClick={() => onScrub(null)}>
            Replay at {span < 10 ? duration(at) : clock(at)} · {ended ? "Go to the end" : "Back to live"}
          </button>
        )}
        <span className="steps">
          <IconButton label="Zoom out of the timeline" icon="−" onClick={() => setZoom(Math.max(zoom / 2, 1))} />
          <IconButton label="Zoom in on the timeline" icon="+" onClick={() => setZoom(Math.min(zoom * 2, MOST_ZOOM))} />
        </span>
      </div>
      <div className="timeline-body">
        <ul className="lane-names">
          {lanes.map(({ key, node, colour, height }) => (
            <li key={key} className={`agent-${colour}`} title={node} style={{ height }}>
              <span className="dot" />
              <bdi className="truncate">{node}</bdi>
            </li>
          ))}
        </ul>
        <div className="track" ref={track}>
          <div
            role="slider"
            tabIndex={0}
            aria-label="Replay"
            aria-valuemin={0}
            aria-valuemax={whole.turns.length}
            aria-valuenow={turnShown}
            aria-valuetext={`Turn ${turnShown} of ${whole.turns.length}`}
            style={{ width, height }}
            onPointerDown={press}
            onPointerMove={move}
            onPointerUp={release}
            onPointerCancel={release}
          >
            <svg width={width} height={height} aria-hidden="true">
              <g transform={`translate(${EDGE} ${AXIS})`}>
                <Axis span={span} scale={scale} lanes={lanes} idles={whole.idles} />
                <Bars lanes={lanes} scale={scale} now={now} selected={selected} />
              </g>
            </svg>
            {at !== null && <div className="future" style={{ transform: `translateX(${head}px)` }} />}
            <div className="playhead" style={{ transform: `translateX(${head}px)` }} />
          </div>
        </div>
      </div>
    </section>
  );
}

function IconButton({ label, icon, onClick }: { label: string; icon: string; onClick: () => void }) {
  return (
    <button type="button" className="button quiet small" aria-label={label} title={label} onClick={onClick}>
      {icon}
    </button>
  );
}

const Axis = memo(({ span, scale, lanes, idles }: { span: number; scale: number; lanes: Lane[]; idles: IdleRow[] }) => {
  const ticks = ticksOf(span, 90 / scale);
  const fine = (ticks[1] ?? span) < 1;
  return (
    <g className="axis">
      <pattern id="hatch" width={6} height={6} patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
        <rect width={2.5} height={6} />
      </pattern>
      {ticks.map((tick) => (
        <text key={tick} x={tick * scale} y={-7}>
          {fine ? `${Number(tick.toFixed(2))} s` : clock(tick)}
        </text>
      ))}
      <path d={lanes.map(({ top, height }) => `M0 ${top + height / 2}h${span * scale}`).join("")} />
      {idles.map(({ id, from, t, why, seconds }) => (
        <rect key={id} className="idle" x={from * scale} width={(t - from) * scale} height={heightOf(lanes)}>
          <title>{`${IDLE[why]} ${duration(seconds)} (not to scale)`}</title>
        </rect>
      ))}
    </g>
  );
});

interface BarsProps {
  lanes: Lane[];
  scale: number;
  now: number;
  selected: number | null;
}

const Bars = memo(({ lanes, scale, now, selected }: BarsProps) => {
  const placed = lanes.flatMap(({ bars, rows, top, height }) => {
    const pitch = (height - (LANE - BAR)) / rows;
    const thickness = rows === 1 ? BAR : pitch * 0.8;
    return bars.map((bar) => ({ ...bar, thickness, y: top + (LANE - BAR) / 2 + (bar.row + 0.5) * pitch }));
  });
  const byNumber = new Map(placed.map((bar) => [bar.turn.number, bar]));
  const joins = placed.flatMap(({ turn, y }) =>
    turn.after.flatMap((number) => {
      const before = byNumber.get(number);
      // A line to and from each item of a fan would hide the items.
      const isOneOfMany = !isSameItem(turn.item, before?.turn.item ?? null) && (turn.item ?? before?.turn.item)?.index;
      return before && !isOneOfMany ? `M${(endOf(before.turn) ?? now) * scale} ${before.y}H${turn.t * scale}V${y}` : [];
    }),
  );
  return (
    <>
      <path className="joins" d={joins.join("")} />
      {placed.map(({ turn, marks, y, thickness }) => (
        <Bar
          key={turn.number}
          turn={turn}
          marks={marks}
          y={y - thickness / 2}
          thickness={thickness}
          end={endOf(turn) ?? now}
          scale={scale}
          selected={turn.number === selected}
        />
      ))}
    </>
  );
});

type BarProps = Omit<Lane["bars"][number], "row"> & {
  y: number;
  thickness: number;
  end: number;
  scale: number;
  selected: boolean;
};

const Bar = memo(
  ({ turn, marks, y, thickness, end, scale, selected }: BarProps) => {
    const [x, width] = [turn.t * scale, Math.max((end - turn.t) * scale - 1, 2)];
    const outcome = turn.progress?.outcome;
    const label = String(turn.number).length * 7 + 6;
    return (
      <g className={classes("bar", `agent-${turn.colour}`, outcome)} data-turn={turn.number} aria-current={selected}>
        <rect x={x} y={y} width={width} height={thickness} rx={Math.min(thickness / 4, width / 3)}>
          <title>
            {dotted([
              `${turn.number > 0 ? turn.number : "Guard"} ${turn.node}`,
              turn.item?.text,
              outcome && duration(turn.progress?.seconds ?? 0),
            ])}
          </title>
        </rect>
        {marks.map(({ id, kind, from, to = end, label }) => {
          const long = Math.min(Math.max((to - from) * scale, 5), width);
          const left = Math.min(from * scale, x + width - long);
          return (
            <rect
              key={id}
              className={`mark ${kind}`}
              x={left}
              y={y + thickness / 4}
              width={long}
              height={thickness / 2}
              rx={2}
            >
              <title>{label}</title>
            </rect>
          );
        })}
        {width >= label && turn.number > 0 && thickness === BAR && (
          <text x={x + Math.min(6, (width - label) / 2 + 3)} y={y + 12}>
            {turn.number}
          </text>
        )}
      </g>
    );
  },
  (a, b) =>
    a.turn.changed === b.turn.changed &&
    a.y === b.y &&
    a.thickness === b.thickness &&
    a.end === b.end &&
    a.scale === b.scale &&
    a.selected === b.selected,
);
