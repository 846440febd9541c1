const COLOURS = 10;

/** The class that sets `--agent` for the node at this position among all of a team's nodes, depth first. */
export const colourClass = (position: number): string => `agent-${position % COLOURS}`;
