import { useEffect, useState } from "react";
import { csrfToken } from "../site/csrf";
import { toast } from "../site/toast";

/** What the studio refused, and the page that would mend it, if there is one. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly url?: string,
  ) {
    super(message);
  }
}

async function request<Answer>(url: string, init: RequestInit): Promise<Answer> {
  const response = await fetch(url, init).catch(() => {
    throw new Refusal("The studio cannot be reached.");
  });
  if (response.redirected) throw new Refusal("You are logged out. Log in again in another tab, then retry.");
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  throw new Refusal(body.error?.message ?? `The studio answered ${response.status}.`, body.error?.url);
}

export const get = <Answer>(url: string): Promise<Answer> => request(url, { headers: { Accept: "application/json" } });

export const post = <Answer>(url: string, body: object | string = {}): Promise<Answer> =>
  request(url, {
    method: "POST",
    headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });

/** Starts a run and goes to its page. */
export async function startAndOpen(url: string, body: object): Promise<void> {
  location.assign((await post<{ url: string }>(url, body)).url);
}

const SETTLE_MS = 120;

/** The answer at `url`. While the address keeps changing, as in a replay, the last answer stays. */
export function useFetched<Answer>(url: string): { data?: Answer; error?: Refusal } {
  const [result, setResult] = useState<{ data?: Answer; error?: Refusal }>({});
  const [first] = useState(url);
  useEffect(() => {
    let wanted = true;
    const load = () =>
      get<Answer>(url).then(
        (data) => wanted && setResult({ data }),
        (error) => wanted && setResult({ error }),
      );
    const timer = setTimeout(load, url === first ? 0 : SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [url, first]);
  return result;
}

/** Runs one action at a time. After it succeeds it stays `busy`, because its control is about to go. */
export function useAction(): { busy: boolean; error?: Refusal; act: (action: () => Promise<unknown>) => void } {
  const [state, setState] = useState<{ busy: boolean; error?: Refusal }>({ busy: false });
  useEffect(() => {
    const cameBack = (event: PageTransitionEvent) => event.persisted && setState({ busy: false });
    addEventListener("pageshow", cameBack);
    return () => removeEventListener("pageshow", cameBack);
  }, []);
  const act = (action: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    action().catch((error) => setState({ busy: false, error }));
  };
  return { ...state, act };
}

/** `useAction`, for a button with no room beside it for a refusal. */
export function useToastedAction(): Pick<ReturnType<typeof useAction>, "busy" | "act"> {
  const { busy, error, act } = useAction();
  useEffect(() => error && toast(error.message, "danger"), [error]);
  return { busy, act };
}
