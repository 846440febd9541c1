// Where the viewer is in a run. It lives in the address, so that it can be shared and survives a reload.
import { useCallback, useEffect, useLayoutEffect, useState } from "react";

export const TABS = ["conversation", "output", "state", "memory", "usage", "events"] as const;
export type Tab = (typeof TABS)[number];

export interface Place {
  /** A guard's is negative. */
  turn: number | null;
  /** The event that a replay stands at; null follows the run. */
  at: number | null;
  /** The model call whose request is open. */
  call: number | null;
  tab: Tab;
}

export type Go = (change: Partial<Place>) => void;

// Browsers refuse more than about a hundred changes of address in ten seconds, and a drag makes more.
const ADDRESS_DELAY_MS = 110;

function fromAddress(): Place {
  const query = new URLSearchParams(location.search);
  const whole = (name: string, pattern = /^[1-9]\d{0,8}$/) =>
    pattern.test(query.get(name) ?? "") ? Number(query.get(name)) : null;
  const tab = TABS.find((name) => name === query.get("tab")) ?? "conversation";
  return { turn: whole("turn", /^-?[1-9]\d{0,8}$/), at: whole("at"), call: whole("call"), tab };
}

function toAddress(place: Place): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(place)) {
    if (value === null || value === "conversation") url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  history.replaceState(null, "", url);
}

export function usePlace(): [Place, Go] {
  const [place, setPlace] = useState(fromAddress);
  // Written with the change itself, so that a reload straight after a click finds it. Only a replay's moves wait.
  useLayoutEffect(() => {
    if (place.at === null || place.at === fromAddress().at) return toAddress(place);
    const timer = setTimeout(() => toAddress(place), ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [place]);
  useEffect(() => {
    // A guard's turn cannot be reviewed by itself.
    const detail = place.turn !== null && place.turn > 0 ? place.turn : null;
    document.dispatchEvent(new CustomEvent("inspector:turn", { detail }));
  }, [place.turn]);
  return [place, useCallback((change) => setPlace((before) => ({ ...before, ...change })), [])];
}
