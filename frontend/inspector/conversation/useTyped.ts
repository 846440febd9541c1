import { useState } from "react";

/** Like `useState` for a text, but it outlasts the control: another tab of the page, a replay, a reload. */
export function useTyped<Text extends string = string>(key: string, initial: NoInfer<Text>) {
  const [text, setText] = useState(() => (sessionStorage.getItem(key) as Text | null) ?? initial);
  const keep = (typed: Text) => {
    setText(typed);
    try {
      sessionStorage.setItem(key, typed);
    } catch {
      // Too long to store. An older text must not come back in its place.
      sessionStorage.removeItem(key);
    }
  };
  return [text, keep] as const;
}

export function forgetTyped(prefix: string): void {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(prefix)) sessionStorage.removeItem(key);
}
