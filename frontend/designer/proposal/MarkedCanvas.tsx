// The canvas as it would be, with what is added, changed and removed. It can be moved and zoomed, but not edited.
import {
  Background,
  getViewportForBounds,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  ViewportPortal,
} from "@xyflow/react";
import { useEffect, useMemo, useRef } from "react";
import { LABEL_HEIGHT, labelWidth, NODE_HEIGHT, NODE_WIDTH, routeEdges } from "../../graph/geometry";
import { MIN_ZOOM } from "../canvas/camera";
import { boundsOf } from "../document/placement";
import { END, entryOf, kindOf } from "../document/team";
import { asMapping, asText, type Mapping } from "../document/value";
import { type MarkedEdge, type MarkedNode, markedEdges, markedNodes } from "./marks";

const [LABEL_LIMIT, TWO_LINES, MARGIN] = [136, 36, 36];

function Node({ name, node, box, mark, isEntry }: MarkedNode & { isEntry: boolean }) {
  const about = ["description", "role", "prompt", "task", "text"].map((key) => asText(asMapping(node).get(key)));
  const { x, y, width = NODE_WIDTH, height = NODE_HEIGHT } = box;
  return (
    <div
      className={`box ${name === END ? "end" : kindOf(node)} ${mark}`}
      style={{ transform: `translate(${x}px, ${y}px)`, width, height }}
      data-proposed={name}
    >
      <div className="box-title">
        <b dir="auto">{name}</b>
        {isEntry && <span className="entry-tag">entry</span>}
        {mark !== "same" && <span className="badge">{mark}</span>}
      </div>
      <div className="box-about" dir="auto">
        {about.find(Boolean)?.slice(0, 120)}
      </div>
    </div>
  );
}

function Edges({ nodes, edges }: { nodes: MarkedNode[]; edges: MarkedEdge[] }) {
  const links = edges.map((edge) => {
    const width = labelWidth(edge.label, LABEL_LIMIT);
    return { ...edge, labelWidth: width, labelHeight: width < LABEL_LIMIT ? LABEL_HEIGHT : TWO_LINES };
  });
  const routes = routeEdges(new Map(nodes.map(({ name, box }) => [name, box])), links);
  const routed = edges.flatMap((edge, order) => (routes[order] ? { ...edge, route: routes[order] } : []));
  return (
    <>
      <svg className="wires" aria-hidden="true">
        {routed.map(({ index, kind, mark, route }) => (
          <g key={index} className={`wire ${kind} ${mark}`}>
            <path className="line" d={route.path} />
            <path className="head" d={route.arrow} />
          </g>
        ))}
      </svg>
      {routed.map(
        ({ index, kind, mark, label, route: { label: at } }) =>
          label && (
            <div
              key={index}
              className={`wire-label ${kind} ${mark}`}
              style={{ transform: `translate(${at.x}px, ${at.y}px) translate(-50%, -50%)`, maxWidth: LABEL_LIMIT }}
              dir="auto"
            >
              <span>{label.slice(0, 300)}</span>
            </div>
          ),
      )}
    </>
  );
}

function Drawing({ before, after }: { before: Mapping; after: Mapping }) {
  const board = useRef<HTMLElement>(null);
  const nodes = useMemo(() => markedNodes(before, after), [before, after]);
  const { setViewport } = useReactFlow();
  useEffect(() => {
    const element = board.current;
    if (!element || nodes.length === 0) return;
    const boxes = nodes.map(({ box }) => box);
    const observer = new ResizeObserver(() => {
      const { clientWidth, clientHeight } = element;
      void setViewport(getViewportForBounds(boundsOf(boxes, MARGIN), clientWidth, clientHeight, MIN_ZOOM, 1, 0));
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [nodes, setViewport]);
  return (
    <section className="board" ref={board} aria-label="The canvas, with the proposed change">
      <ReactFlow id="proposal" minZoom={MIN_ZOOM} maxZoom={1.6} panActivationKeyCode={null}>
        <Background gap={20} size={1.6} />
        <ViewportPortal>
          <Edges nodes={nodes} edges={markedEdges(before, after)} />
          {nodes.map((node) => (
            <Node key={node.name} {...node} isEntry={node.name === entryOf(after)} />
          ))}
        </ViewportPortal>
      </ReactFlow>
    </section>
  );
}

export function MarkedCanvas(drafts: { before: Mapping; after: Mapping }) {
  return (
    <ReactFlowProvider>
      <Drawing {...drafts} />
    </ReactFlowProvider>
  );
}
