// Who the guest is, and the calls to the studio. There are no cookies, which a frame on another site would not get.
import type { Outgoing, Update } from "./shapes";

/** The studio says something every second, so a connection that is silent for this long is lost. */
const SILENCE_MS = 10_000;
const UPLOAD_MS = 600_000;

/** The studio answered, and said no. Any other error is a lost connection. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Where a browser keeps storage from frames, values last as long as the page. */
function stored(area: "localStorage" | "sessionStorage", name: string) {
  const key = `swarmstudio-${name}:${location.pathname}`;
  let value = "";
  const attempt = (use: () => void) => {
    try {
      use();
    } catch {}
  };
  return {
    get: () => {
      attempt(() => {
        value = window[area].getItem(key) ?? value;
      });
      return value;
    },
    set: (next: string) => {
      value = next;
      attempt(() => window[area].setItem(key, next));
    },
  };
}

const given = new URLSearchParams(location.hash.slice(1));
/** The origin of the page around the bubble, if this is one. */
export const site = parent === window ? null : given.get("site");
const linked = stored("sessionStorage", "token");
if (!site && given.has("token")) {
  linked.set(given.get("token") ?? "");
  history.replaceState(null, "", location.pathname);
}
const guestToken = site ? given.get("token") : linked.get();
const anonymous = stored("localStorage", "guest");
const whose = guestToken?.slice(-12) ?? "";
export const unsent = stored("sessionStorage", `unsent${whose}`);
export const leftThread = stored("localStorage", "left");

async function checked(response: Response): Promise<Response> {
  if (response.ok) return response;
  if (response.status >= 500) throw new Error(response.statusText);
  const body = await response.json().catch(() => null);
  throw new Refusal(body?.error?.message ?? "This chat is not available.", response.status);
}

async function token(): Promise<string> {
  if (!guestToken && !anonymous.get()) {
    const made = await (await checked(await fetch("guest", { method: "POST" }))).json();
    anonymous.set(anonymous.get() || made.token);
  }
  return guestToken || anonymous.get();
}

async function call(path: string, options: RequestInit, isRetry = false): Promise<Response> {
  const headers = { Authorization: `Bearer ${await token()}`, ...options.headers };
  const response = await fetch(path, { ...options, headers, credentials: "omit" });
  if (response.status !== 401 || guestToken || isRetry) return checked(response);
  anonymous.set("");
  return call(path, options, true);
}

export async function post(path: string, body: object): Promise<void> {
  const headers = { "Content-Type": "application/json" };
  await call(path, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(3 * SILENCE_MS),
  });
}

export async function postMessage({ files, ...message }: Outgoing): Promise<void> {
  if (!files?.length) return post("messages", message);
  const body = new FormData();
  for (const [name, value] of Object.entries(message)) body.append(name, String(value));
  for (const file of files) body.append("files", file);
  await call("messages", { method: "POST", body, signal: AbortSignal.timeout(UPLOAD_MS) });
}

export const fetchFile = async (id: string): Promise<Blob> => (await call(`file?id=${id}`, {})).blob();

/** Returns once nothing is at work or waiting. */
export async function read(query: string, stop: AbortController, heard: (update: Update) => void): Promise<void> {
  const watch = () => setTimeout(() => stop.abort(), SILENCE_MS);
  let timer = watch();
  try {
    const { body } = await call(`conversation?${query}`, { signal: stop.signal });
    const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      clearTimeout(timer);
      timer = watch();
      const lines = (rest + next.value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) if (line.startsWith("data: ")) heard(JSON.parse(line.slice(6)));
    }
  } finally {
    clearTimeout(timer);
  }
}
