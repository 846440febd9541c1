import { useSyncExternalStore } from "react";

/** State that lives outside React. A component reads the one part that it shows, and is drawn only when that changes. */
export function createStore<State extends object>(initial: State) {
  let state = initial;
  const listeners = new Set<() => void>();
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    subscribe,
    get: () => state,
    set(changes: Partial<State>): void {
      state = { ...state, ...changes };
      for (const listener of listeners) listener();
    },
    /** `pick` must give the same value for the same state: a part of it, or a primitive. */
    use: <Part>(pick: (state: State) => Part): Part => useSyncExternalStore(subscribe, () => pick(state)),
  };
}
