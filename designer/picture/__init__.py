"""Pictures of a team that need no browser: where its nodes go, and the team as SVG or Mermaid."""
