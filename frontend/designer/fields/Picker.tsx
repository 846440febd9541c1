import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { EditButton } from "./EditButton";

export interface Choice {
  label: string;
  hint?: string;
  mark?: ReactNode;
  pick: () => void;
}

const FILTER_FROM = 9;

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const controls = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  controls.at((controls.indexOf(event.target as HTMLElement) + step) % controls.length)?.focus();
}

export function Choices({ choices, onDone }: { choices: Choice[]; onDone: () => void }) {
  const [filter, setFilter] = useState("");
  const list = useRef<HTMLFieldSetElement>(null);
  useLayoutEffect(() => {
    list.current?.querySelector<HTMLElement>("input, button")?.focus();
    list.current?.scrollIntoView({ block: "nearest" });
  }, []);
  const shown = choices.filter(({ label }) => label.toLowerCase().includes(filter.toLowerCase()));
  const choose = (choice?: Choice) => {
    // Closed first, since what is picked may want the focus.
    flushSync(onDone);
    choice?.pick();
  };
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const isFilter = event.target instanceof HTMLInputElement && !event.nativeEvent.isComposing;
    if (event.key !== "Escape" && !(event.key === "Enter" && isFilter)) return moveFocus(event);
    event.preventDefault();
    choose(event.key === "Enter" ? shown[0] : undefined);
  };
  return (
    <fieldset className="choices scratch" aria-label="Choices" ref={list} onKeyDown={onKeyDown}>
      {choices.length >= FILTER_FROM && (
        <input
          aria-label="Filter"
          placeholder="Filter…"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      )}
      {shown.map((choice) => (
        <button key={choices.indexOf(choice)} type="button" onClick={() => choose(choice)}>
          {choice.mark}
          <bdi>{choice.label}</bdi>
          {choice.hint && <span className="muted truncate">{choice.hint}</span>}
        </button>
      ))}
      {shown.length === 0 && <span className="muted">Nothing to choose from.</span>}
    </fieldset>
  );
}

/** A link that opens a list in place. Unlike a select, the arrow keys move in it without choosing. */
export function Picker({ label, choices }: { label: string; choices: () => Choice[] }) {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const close = () => {
    setOpen(false);
    button.current?.focus();
  };
  return (
    <div className="picker">
      <EditButton ref={button} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {label}
      </EditButton>
      {isOpen && <Choices choices={choices()} onDone={close} />}
    </div>
  );
}
