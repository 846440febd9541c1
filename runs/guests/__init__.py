"""Letting people and programs with no account use a team: its tokens, its guests' messages, and erasing a guest."""
