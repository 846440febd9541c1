import { useEffect } from "react";
import { toast } from "../site/toast";
import { post, useAction } from "./requests";

export function Stop({ run }: { run: string }) {
  const { busy, error, act } = useAction();
  useEffect(() => error && toast(error.message, "danger"), [error]);
  const stop = () => act(() => post(`/api/v1/runs/${run}/cancel`));
  return (
    <button type="button" className="button danger" disabled={busy} onClick={stop}>
      {busy ? "Stopping…" : "Stop"}
    </button>
  );
}
