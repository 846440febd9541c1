/** The value of the X-CSRFToken header that every request but a GET needs. */
export function csrfToken(): string {
  return document.querySelector<HTMLMetaElement>('meta[name="csrf-token"]')?.content ?? "";
}

export const isJson = (type: string | null): boolean => type?.split(";")[0] === "application/json";

/**
 * Logging in again, in another tab, changes the token that this page was given. Call this after a 403, with the type
 * of that answer; it says whether the request is worth sending again. An answer in JSON is a refusal of another kind.
 */
export async function renewCsrfToken(answerType: string | null): Promise<boolean> {
  if (isJson(answerType)) return false;
  const fresh = new DOMParser().parseFromString(await (await fetch("/help/")).text(), "text/html");
  const selector = 'meta[name="csrf-token"]';
  const token = fresh.querySelector(selector)?.getAttribute("content");
  if (token) document.querySelector(selector)?.setAttribute("content", token);
  return Boolean(token);
}
