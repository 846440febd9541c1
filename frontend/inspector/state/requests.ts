import { useEffect, useState } from "react";
import { type Refusal, request } from "../../site/request";
import { toast } from "../../site/toast";

export const post = <Answer>(url: string, body: object | string = {}): Promise<Answer> =>
  request(url, typeof body === "string" ? body : JSON.stringify(body));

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
      request<Answer>(url).then(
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
