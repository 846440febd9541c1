"""Checks of what agents are told."""
