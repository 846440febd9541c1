import { useEffect, useRef } from "react";
import { useExcerpt } from "../conversation/useExcerpt";
import { classes, count, number } from "../format";
import { hasEnded } from "../state/ended";
import { isOpen, type Scene, startedWith, type Turn } from "../state/scene";
import { countTurns, type Fan, positionOf } from "../values/fans";

interface Props {
  scene: Scene;
  selected: number | null;
  onSelect: (turn: number) => void;
}

const CHIPS = 15;

/** `node_history`, as chips. The turns of a fan share one. */
export function History({ scene, selected, onSelect }: Props) {
  const list = useRef<HTMLOListElement>(null);
  const entries = scene.outline.filter((entry) => entry.kind === "fan" || entry.number > 0);
  const position = positionOf(entries, selected);
  const { from, to, showEarlier, showLater } = useExcerpt(entries.length, position, CHIPS);
  const focus = entries[(position ?? entries.length) - 1]?.id;
  useEffect(() => {
    const strip = list.current;
    const chip = strip?.querySelector<HTMLElement>(`[data-entry="${focus}"]`);
    if (!strip || !chip) return;
    const end = chip.offsetLeft + chip.offsetWidth + 40 - strip.clientWidth;
    strip.scrollLeft = Math.min(Math.max(strip.scrollLeft, end), chip.offsetLeft - 40);
  }, [focus]);

  return (
    <ol className="history" aria-label="Node history" ref={list}>
      {entries.length === 0 && (
        <li className="muted">{hasEnded(scene.run?.status) ? "No turn was taken." : "No turn has begun yet."}</li>
      )}
      {from > 0 && <More label={`${number(countTurns(entries.slice(0, from)))} earlier`} onClick={showEarlier} />}
      {entries
        .slice(from, to)
        .map((entry) =>
          entry.kind === "fan" ? (
            <FanChip key={entry.id} fan={entry} selected={selected} onSelect={onSelect} />
          ) : (
            <TurnChip
              key={entry.id}
              turn={entry}
              before={scene.turns[entry.number - 2]}
              selected={selected}
              onSelect={onSelect}
            />
          ),
        )}
      {to < entries.length && <More label={`${number(countTurns(entries.slice(to)))} later`} onClick={showLater} />}
    </ol>
  );
}

type Picking = Omit<Props, "scene">;

function TurnChip({ turn, before, selected, onSelect }: Picking & { turn: Turn; before?: Turn }) {
  return (
    <li className={startedWith(turn, before) ? "beside" : undefined}>
      <button
        type="button"
        className={classes("chip", `agent-${turn.colour}`, isOpen(turn) && "open", turn.progress?.outcome)}
        data-entry={turn.id}
        data-turn={turn.number}
        aria-current={turn.number === selected}
        title={turn.beside ? `Side by side with turn ${turn.beside}` : undefined}
        onClick={() => onSelect(turn.number)}
      >
        <span className="turn-number">{turn.number}</span>
        <bdi className="truncate">{turn.node}</bdi>
      </button>
    </li>
  );
}

function FanChip({ fan, selected, onSelect }: Picking & { fan: Fan }) {
  const numbers = fan.turns.map((turn) => turn.number).filter((each) => each > 0);
  const [first] = numbers;
  return (
    <li>
      <button
        type="button"
        className={classes("chip", `agent-${fan.colour}`, fan.turns.some(isOpen) && "open")}
        data-entry={fan.id}
        aria-current={numbers.includes(selected ?? 0)}
        disabled={first === undefined}
        onClick={() => first && onSelect(first)}
      >
        <span className="turn-number">{numbers.length > 1 ? `${first}–${numbers.at(-1)}` : (first ?? "–")}</span>
        <bdi className="truncate">{fan.to}</bdi>
        <span className="muted nowrap">{count(fan.count, "item")}</span>
      </button>
    </li>
  );
}

function More({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <li>
      <button type="button" className="chip more" onClick={onClick}>
        {label}
      </button>
    </li>
  );
}
