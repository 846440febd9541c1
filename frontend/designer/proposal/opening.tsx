// Whether a proposal is on show. Its code is fetched only then.
import { lazy, Suspense } from "react";
import { page } from "../page";
import { createStore } from "../state/store";

const Describe = lazy(() => import("./Describe"));

const query = new URLSearchParams(location.search);

/** `?describe` opens it, and so does `?fix=SOURCE`, for a fix of what went wrong there. */
export const describing = createStore({
  isOpen: page.canEdit && (query.has("describe") || query.has("fix")),
  source: query.get("fix") ?? "",
});

export const describe = (): void => describing.set({ isOpen: true, source: "" });

function close(): void {
  describing.set({ isOpen: false });
  history.replaceState(null, "", location.pathname);
}

export function Proposal() {
  const { isOpen, source } = describing.use((state) => state);
  return <Suspense>{isOpen && <Describe source={source} onClose={close} />}</Suspense>;
}
