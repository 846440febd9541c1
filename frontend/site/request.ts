import { csrfToken, isJson, renewCsrfToken } from "./csrf";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly code = "failed",
    /** The page that would fix it. */
    readonly url?: string,
  ) {
    super(message);
  }
}

export const LOGGED_OUT = "You are logged out. Log in again in another tab.";

async function send(url: string, body: string | FormData | undefined, method: string): Promise<Response> {
  const headers = new Headers({ Accept: "application/json", "X-CSRFToken": csrfToken() });
  if (!(body instanceof FormData)) headers.set("Content-Type", "application/json");
  try {
    return await fetch(url, body ? { method, headers, body } : { headers });
  } catch {
    throw new Refusal("The studio cannot be reached.", "unreachable");
  }
}

const unanswered = new Map<string, Promise<unknown>>();

/**
 * A GET, or with JSON or a form a POST, unless `method` is given. Whatever goes wrong is thrown as a Refusal with a sentence to show.
 * A POST that is repeated before its answer has come, as by a double click, is sent once.
 */
export function request<Answer>(url: string, body?: string | FormData, method = "POST"): Promise<Answer> {
  if (!body || body instanceof FormData) return exchange(url, body, method);
  const key = `${url} ${body}`;
  const answer = unanswered.get(key) ?? exchange(url, body, method).finally(() => unanswered.delete(key));
  unanswered.set(key, answer);
  return answer as Promise<Answer>;
}

async function exchange<Answer>(url: string, body: string | FormData | undefined, method: string): Promise<Answer> {
  let response = await send(url, body, method);
  if (response.status === 403 && body && (await renewCsrfToken(response.headers.get("Content-Type")))) {
    response = await send(url, body, method);
  }
  if (response.redirected || response.status === 401) {
    throw new Refusal(LOGGED_OUT, "logged_out");
  }
  const answer = isJson(response.headers.get("Content-Type")) ? await response.json() : undefined;
  if (response.ok) return answer;
  if (answer?.error) throw new Refusal(answer.error.message, answer.error.code, answer.error.url);
  if (response.status === 404) throw new Refusal("This was deleted, or is no longer yours to change.", "gone");
  // These come from a proxy that lost the studio.
  const code = response.status >= 502 ? "unreachable" : "failed";
  throw new Refusal(`The studio answered ${response.status} ${response.statusText}.`, code);
}
