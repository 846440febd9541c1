"""A model writes a change to a team's draft, from a description or from what went wrong. A person accepts it or not."""
