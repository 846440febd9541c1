/** Rewrites each <time datetime> in the reader's own zone. */
export function localiseTimes(): void {
  for (const time of document.querySelectorAll<HTMLTimeElement>("time[datetime]:not([title])")) {
    const when = new Date(time.dateTime);
    const year = when.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.title = when.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
    time.textContent = when.toLocaleString(undefined, {
      year,
      month: "short",
      day: "numeric",
      hour: "numeric",
      minute: "2-digit",
    });
  }
}
