"""Runs from the command line."""
