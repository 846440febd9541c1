import { request } from "../../site/request";

/** Brings the count in the navigation up to date. If that fails, the next page has it right. */
export function refreshNeedsYou(): void {
  const link = document.querySelector('nav a[href="/needs-you/"]');
  const show = ({ count }: { count: number }) => {
    link?.querySelector(".count")?.remove();
    const badge = Object.assign(document.createElement("span"), { className: "count", textContent: count });
    if (count > 0) link?.append(" ", badge);
  };
  request<{ count: number }>("/needs-you/count/").then(show, () => undefined);
}
