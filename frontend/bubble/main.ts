// The script that a site includes: a button in a corner, which opens the chat page in a frame.
const STYLE = `
:host { all: initial; }
button { position: fixed; z-index: 2147483000; inset: auto 20px 20px auto; display: grid; place-items: center;
  width: 56px; height: 56px; padding: 0; border: 0; border-radius: 50%; background: #4f46e5; color: #fff;
  box-shadow: 0 4px 16px #0004; cursor: pointer; }
button:focus-visible { outline: 3px solid #4f46e5; outline-offset: 3px; }
button.news::after { content: ""; position: absolute; inset: 0 0 auto auto; width: 12px; height: 12px;
  border: 2px solid #fff; border-radius: 50%; background: #dc2626; }
iframe { position: fixed; z-index: 2147483001; inset: auto 20px 88px auto; width: 400px;
  height: min(640px, calc(100dvh - 108px)); border: 0; border-radius: 14px; background: Canvas;
  color-scheme: light dark; box-shadow: 0 0 0 1px #8884, 0 12px 40px #0004; }
@media (max-width: 520px), (max-height: 480px) {
  iframe { inset: 0; width: 100%; height: 100dvh; border-radius: 0; }
}
@media print { button, iframe { display: none; } }`;
const SPEECH = "M21 12a8 8 0 0 1-11.6 7.1L4 20.5l1.4-4.9A8 8 0 1 1 21 12Z";
const CHEVRON = "m6 9 6 6 6-6";

const script = document.currentScript as HTMLScriptElement;
const page = new URL(".", script.src);
// A fragment is never sent to a server, so the token stays out of logs.
page.hash = String(new URLSearchParams({ site: location.origin, token: script.dataset.token ?? "" }));
const remembered = `swarmstudio-open:${page.pathname}`;

const host = document.createElement("swarmstudio-chat");
const root = host.attachShadow({ mode: "open" });
const button = root.appendChild(document.createElement("button"));
const icon = button.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
const outline = icon.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "path"));
let frame: HTMLIFrameElement | undefined;

function show(open: boolean, takeFocus = true): void {
  const focusChat = () => {
    if (!takeFocus || frame?.hidden) return;
    frame?.focus();
    frame?.contentWindow?.postMessage("focus", page.origin);
  };
  if (open && !frame) {
    frame = root.appendChild(Object.assign(document.createElement("iframe"), { title: "Chat", src: page.href }));
    frame.addEventListener("load", focusChat);
  }
  if (frame) frame.hidden = !open;
  button.className = "";
  button.setAttribute("aria-expanded", String(open));
  button.setAttribute("aria-label", "Chat");
  outline.setAttribute("d", open ? CHEVRON : SPEECH);
  if (open) focusChat();
  else if (takeFocus) button.focus();
  try {
    sessionStorage.setItem(remembered, open ? "1" : "");
  } catch {
    // Storage is turned off, so the chat starts closed on the next page.
  }
}

function wasOpen(): boolean {
  try {
    return sessionStorage.getItem(remembered) === "1";
  } catch {
    return false;
  }
}

// A constructed sheet needs no exception in the site's content security policy.
const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLE);
root.adoptedStyleSheets = [sheet];
const look = { viewBox: "0 0 24 24", width: "28", fill: "none", stroke: "currentColor", "stroke-width": "2" };
for (const [name, value] of Object.entries({ ...look, "stroke-linejoin": "round" })) icon.setAttribute(name, value);

button.addEventListener("click", () => show(!frame || frame.hidden === true));
addEventListener("message", ({ source, data }) => {
  if (!frame || source !== frame.contentWindow) return;
  if (data === "close") show(false);
  if (data === "news" && frame.hidden) {
    button.className = "news";
    button.setAttribute("aria-label", "Chat, with a new reply");
  }
});
show(wasOpen(), false);
if (document.body) document.body.append(host);
else addEventListener("DOMContentLoaded", () => document.body.append(host));

export {};
