import { post, useToastedAction } from "./state/requests";

export function Stop({ run }: { run: string }) {
  const { busy, act } = useToastedAction();
  const stop = () => act(() => post(`/api/v1/runs/${run}/cancel`));
  return (
    <button type="button" className="button danger" disabled={busy} onClick={stop}>
      {busy ? "Stopping…" : "Stop"}
    </button>
  );
}
