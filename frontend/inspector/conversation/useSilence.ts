import { useEffect, useState } from "react";

const SILENT_AFTER_MS = 5000;

/** Whether `stream` has stayed the same for some seconds. */
export function useSilence(stream: unknown): boolean {
  const [stalled, setStalled] = useState<unknown>();
  useEffect(() => {
    const timer = stream ? setTimeout(() => setStalled(stream), SILENT_AFTER_MS) : undefined;
    return () => clearTimeout(timer);
  }, [stream]);
  return stalled === stream;
}
