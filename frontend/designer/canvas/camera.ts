// The view keeps the whole team in sight until the user pans or zooms, and again after Fit.
import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { type RefObject, useCallback, useEffect, useLayoutEffect } from "react";
import { boundsOf, boxesOf } from "../document/placement";
import { teamAt } from "../document/team";
import { editor, useLevel } from "../state/editor";
import { createStore } from "../state/store";

export const MIN_ZOOM = 0.08;
const MARGIN = 36;

const camera = createStore({ following: true, fits: 0 });

export const fit = (): void => camera.set({ following: true, fits: camera.get().fits + 1 });
export const stopFollowing = (): void => camera.set({ following: false });

function boxesOnShow() {
  const { draft, level } = editor.get();
  return boxesOf(teamAt(draft, level));
}

export function useCamera(board: RefObject<HTMLElement | null>, nodeCount: number): void {
  const { setViewport, setCenter, getZoom, flowToScreenPosition } = useReactFlow();
  const path = useLevel().join("/");
  const opened = editor.use((state) => state.opened);
  const fits = camera.use((state) => state.fits);

  const follow = useCallback(() => {
    const boxes = [...boxesOnShow().values()];
    if (!board.current || boxes.length === 0 || !camera.get().following) return;
    const { clientWidth, clientHeight } = board.current;
    void setViewport(getViewportForBounds(boundsOf(boxes, MARGIN), clientWidth, clientHeight, MIN_ZOOM, 1, 0));
  }, [board, setViewport]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: each level is fitted as it opens
  useLayoutEffect(fit, [path]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are what the view follows
  useEffect(follow, [follow, fits, nodeCount]);

  useEffect(() => {
    const observer = new ResizeObserver(follow);
    if (board.current) observer.observe(board.current);
    return () => observer.disconnect();
  }, [board, follow]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a node comes into sight when its form opens
  useEffect(() => {
    const { selection } = editor.get();
    const box = selection.kind === "nodes" ? boxesOnShow().get(selection.names[0] ?? "") : undefined;
    if (!box || !board.current || camera.get().following) return;
    const { x, y, width, height } = boundsOf([box]);
    const [near, far] = [flowToScreenPosition({ x, y }), flowToScreenPosition({ x: x + width, y: y + height })];
    const { left, right, top, bottom } = board.current.getBoundingClientRect();
    const hidden = far.x < left || near.x > right || far.y < top || near.y > bottom;
    if (hidden) void setCenter(x + width / 2, y + height / 2, { zoom: getZoom() });
  }, [opened, board, flowToScreenPosition, getZoom, setCenter]);
}
