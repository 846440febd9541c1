"""Printing text that users and models wrote."""

from rich.console import Console


def plain_console(stderr: bool) -> Console:
    """It reads nothing in a text as markup, and adds no line breaks."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """A model's words must not steer the terminal, or begin a line that CI reads as a command."""
    return "".join(character if character.isprintable() else " " for character in text)
