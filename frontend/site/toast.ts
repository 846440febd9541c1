/** Shows a short message at the foot of the window, in place of the one before. */
export function toast(message: string, tone: "ok" | "warn" | "danger" = "ok"): void {
  document.querySelector(".toast")?.remove();
  const notice = document.createElement("div");
  notice.className = `notice toast ${tone}`;
  notice.role = tone === "ok" ? "status" : "alert";
  notice.textContent = message;
  document.body.append(notice);
  setTimeout(() => notice.remove(), tone === "ok" ? 2500 : 8000);
}
