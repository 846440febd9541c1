// What every page has: htmx, the theme, and the behaviours that base.css lists.
import htmx from "htmx.org";
import { listenForClicks, listenForForms } from "./controls";
import { csrfToken, isJson, renewCsrfToken } from "./csrf";
import { actOnce, refreshOnBack } from "./once";
import { LOGGED_OUT } from "./request";
import { applyTheme } from "./theme";
import { localiseTimes } from "./times";
import { toast } from "./toast";

function explain(request: XMLHttpRequest): string {
  const answer = isJson(request.getResponseHeader("Content-Type")) ? JSON.parse(request.responseText) : undefined;
  return answer?.error?.message ?? `The studio answered ${request.status} ${request.statusText}.`;
}

applyTheme();
listenForClicks();
listenForForms();
actOnce();
refreshOnBack();
document.addEventListener("DOMContentLoaded", applyTheme);
document.addEventListener("htmx:load", () => localiseTimes());
document.addEventListener("htmx:configRequest", (event) => {
  const { headers, formData } = (event as CustomEvent).detail;
  headers["X-CSRFToken"] = csrfToken();
  // Django would prefer the form's own token, which is not renewed.
  formData.delete("csrfmiddlewaretoken");
});
// A request that was sent to the login page must not put that page inside this one, nor lose what is typed here.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL((event as CustomEvent).detail.xhr.responseURL).pathname === "/login/") {
    event.preventDefault();
    toast(LOGGED_OUT, "danger");
  }
});
// A control that is replaced while it is pressed gets no click, so a part that polls lets that answer go.
document.addEventListener("htmx:beforeSwap", (event) => {
  const asker: Element = (event as CustomEvent).detail.requestConfig.elt;
  if (!asker.matches("[data-polls]:active, [data-polls]:active > [hx-trigger^=every]")) return;
  event.preventDefault();
  htmx.trigger(asker, "skipped");
});
document.addEventListener("htmx:responseError", async (event) => {
  const request: XMLHttpRequest = (event as CustomEvent).detail.xhr;
  const isStale = request.status === 403 && (await renewCsrfToken(request.getResponseHeader("Content-Type")));
  toast(isStale ? "That was not sent, because your login has changed. Try it again." : explain(request), "danger");
});
document.addEventListener("htmx:sendError", () => toast("The studio cannot be reached.", "danger"));
Object.assign(window, { htmx });
