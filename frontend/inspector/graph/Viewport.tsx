import { type PointerEvent, type ReactNode, useRef, useState } from "react";
import type { Route } from "../../graph/geometry";
import type { Shape } from "../page";
import { useSize } from "./useSize";

const MARGIN = 22;
const LARGEST_FIT = 1.1;
const ZOOM_STEP = 1.4;
const FITTED = { zoom: 1, x: 0, y: 0 };

function boundsOf(shapes: Shape[], lines: Route[]) {
  const xs = [...shapes.flatMap(({ x, width }) => [x, x + width]), ...lines.map(({ label }) => label.x)];
  const ys = [...shapes.flatMap(({ y, height }) => [y, y + height]), ...lines.map(({ label }) => label.y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}

/** A drawing that fits its panel until it is zoomed or dragged. */
export function Viewport({ shapes, lines, children }: { shapes: Shape[]; lines: Route[]; children: ReactNode }) {
  const holder = useRef<HTMLDivElement>(null);
  const size = useSize(holder);
  const [view, setView] = useState(FITTED);
  const bounds = boundsOf(shapes, lines);
  const fit = Math.min(
    size.width / (bounds.width + 2 * MARGIN),
    size.height / (bounds.height + 2 * MARGIN),
    LARGEST_FIT,
  );
  const scale = fit * view.zoom;
  const [x, y] = [size.width / 2 - (bounds.x - view.x) * scale, size.height / 2 - (bounds.y - view.y) * scale];
  const drag = ({ buttons, movementX, movementY }: PointerEvent) => {
    if (buttons !== 1 || view.zoom === 1) return;
    setView((before) => ({ ...before, x: before.x + movementX / scale, y: before.y + movementY / scale }));
  };
  const zoom = (by: number) => setView(view.zoom * by <= 1.01 ? FITTED : { ...view, zoom: view.zoom * by });

  return (
    <div className={view.zoom > 1 ? "viewport zoomed" : "viewport"} ref={holder} onPointerMove={drag}>
      {/* biome-ignore lint/a11y/useSemanticElements: a drawing cannot be a fieldset */}
      <svg role="group" aria-label="The team's nodes and the edges taken">
        <g transform={`translate(${x} ${y}) scale(${scale})`}>{children}</g>
      </svg>
      <div className="zoom">
        <button type="button" aria-label="Zoom in on the topology" onClick={() => zoom(ZOOM_STEP)}>
          +
        </button>
        <button
          type="button"
          aria-label="Zoom out of the topology"
          disabled={view.zoom === 1}
          onClick={() => zoom(1 / ZOOM_STEP)}
        >
          −
        </button>
      </div>
    </div>
  );
}
