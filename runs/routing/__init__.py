"""Correcting the route of a run, and testing a team's routes without running it."""
