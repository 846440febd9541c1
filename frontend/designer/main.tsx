import "@xyflow/react/base.css";
import { ReactFlowProvider } from "@xyflow/react";
import type { ReactNode } from "react";
import { createPortal, flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { Canvas } from "./canvas/Canvas";
import { Breadcrumbs, Toolbar } from "./canvas/Toolbar";
import { Side } from "./forms/Side";
import { listenForShortcuts } from "./keyboard";
import { Dock } from "./panels/Dock";
import { Actions, PublishedBadge, SaveBadge, SaveTrouble } from "./panels/Header";
import { OpenApiDialog } from "./panels/OpenApi";
import { describing, Proposal } from "./proposal/opening";
import { keepChecked } from "./state/checks";
import { revealLinked } from "./state/reveal";
import { keepSaved } from "./state/saving";

const element = (id: string) => document.getElementById(id) as HTMLElement;

function Workbench() {
  return (
    <div className="workbench" inert={describing.use(({ isOpen }) => isOpen)}>
      <div className="panel drawing">
        <Toolbar />
        <Breadcrumbs />
        <Canvas />
        <Dock />
      </div>
      <Side />
    </div>
  );
}

const designer: ReactNode = (
  <ReactFlowProvider>
    {createPortal(<SaveBadge />, element("save-badge"))}
    {createPortal(<PublishedBadge />, element("published-badge"))}
    {createPortal(<Actions />, element("team-actions"))}
    <SaveTrouble />
    <OpenApiDialog />
    <Workbench />
    <Proposal />
  </ReactFlowProvider>
);

flushSync(() => createRoot(element("designer")).render(designer));
keepSaved();
keepChecked();
listenForShortcuts();
revealLinked(new URLSearchParams(location.search));
