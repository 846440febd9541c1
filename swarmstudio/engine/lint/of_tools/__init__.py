"""Checks of tools, their code, schemas, keys and approvers."""
