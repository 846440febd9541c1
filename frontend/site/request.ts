import { csrfToken } from "./csrf";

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

/** Logging in again, in another tab, changes the token that this page was given. */
async function renewCsrfToken(): Promise<void> {
  const fresh = new DOMParser().parseFromString(await (await fetch(location.pathname)).text(), "text/html");
  const selector = 'meta[name="csrf-token"]';
  document
    .querySelector(selector)
    ?.setAttribute("content", fresh.querySelector(selector)?.getAttribute("content") ?? "");
}

async function send(url: string, body?: string): Promise<Response> {
  const headers = { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  try {
    return await fetch(url, body ? { method: "POST", headers, body } : { headers });
  } catch {
    throw new Refusal("The studio cannot be reached.", "unreachable");
  }
}

/** A GET, or with a JSON body a POST. Whatever goes wrong is thrown as a Refusal with a sentence to show. */
export async function request<Answer>(url: string, body?: string): Promise<Answer> {
  const response = await send(url, body);
  if (response.redirected || response.status === 401) {
    throw new Refusal("You are logged out. Log in again in another tab.", "logged_out");
  }
  const answer = response.headers.get("Content-Type") === "application/json" ? await response.json() : undefined;
  if (response.ok) return answer;
  if (answer?.error) throw new Refusal(answer.error.message, answer.error.code, answer.error.url);
  if (response.status === 404) throw new Refusal("This was deleted, or is no longer yours to change.", "gone");
  if (response.status === 403) await renewCsrfToken();
  // These come from a proxy that lost the studio.
  const code = response.status >= 502 ? "unreachable" : "failed";
  throw new Refusal(`The studio answered ${response.status} ${response.statusText}.`, code);
}
