import type { ReactNode } from "react";
import { colourOf } from "../document/colouring";
import { pathOf } from "../document/team";
import { editor } from "../state/editor";

/** The side panel's head and scrolling body. */
export function Pane({ title, actions, children }: { title: ReactNode; actions?: ReactNode; children: ReactNode }) {
  return (
    <>
      <div className="panel-head">
        <h2 tabIndex={-1}>{title}</h2>
        <span className="links">{actions}</span>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a viewer's form has to scroll from the keyboard too */}
      <div className="panel-body stack" tabIndex={0}>
        {children}
      </div>
    </>
  );
}

/** The colour of a node of the level on show. */
export function Dot({ name }: { name: string }) {
  const colour = editor.use(({ draft, level }) => colourOf(draft, pathOf(level, name)));
  return <span className={`dot ${colour}`} />;
}
