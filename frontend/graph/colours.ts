const COLOURS = 10;

/** The class that sets `--agent` for the node at this position among its level's nodes. */
export const colourClass = (position: number): string => `agent-${Math.max(position, 0) % COLOURS}`;
