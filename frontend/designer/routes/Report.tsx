import { useEffect, useRef } from "react";

declare const htmx: { ajax: (verb: string, url: string, options: { source: Element; target: Element }) => unknown };

/** The server draws a route test's report, and keeps it up to date until the test ends. */
export function Report({ url }: { url: string }) {
  const slot = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (slot.current) htmx.ajax("get", url, { source: slot.current, target: slot.current });
  }, [url]);
  return <div key={url} ref={slot} className="route-slot" />;
}
