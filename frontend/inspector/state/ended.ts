import type { Status } from "../rows";

export const hasEnded = (status: Status | undefined): boolean =>
  status === "completed" || status === "failed" || status === "cancelled";
