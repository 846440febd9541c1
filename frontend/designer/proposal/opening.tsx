// Whether a proposal is on show. Its code is fetched only then.
import { lazy, Suspense } from "react";
import { page } from "../page";
import { dock } from "../panels/dockState";
import { editor, select, TEAM } from "../state/editor";
import { createStore } from "../state/store";

const Describe = lazy(() => import("./Describe"));

const query = new URLSearchParams(location.search);

/** `?describe` opens it, and so does `?fix=SOURCE`, for a fix of what went wrong there. */
export const describing = createStore({
  isOpen: page.canEdit && (query.has("describe") || query.has("fix")),
  source: query.get("fix") ?? "",
});

export function describe(): void {
  select(TEAM);
  describing.set({ isOpen: true, source: "" });
}

function close(): void {
  describing.set({ isOpen: false });
  history.replaceState(null, "", location.pathname);
}

// Run and Limits, in the page's head, open something in the workbench.
const giveWay = () => describing.get().isOpen && close();
dock.subscribe(giveWay);
editor.subscribe(() => editor.get().selection.kind === "limits" && giveWay());

export function Proposal() {
  const { isOpen, source } = describing.use((state) => state);
  return <Suspense>{isOpen && <Describe source={source} onClose={close} />}</Suspense>;
}
