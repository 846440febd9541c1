"""Teams from files: our own, AutoGen's and CrewAI's. Nothing in a file is ever run."""

from designer.importers.conversion import Imported, convert

__all__ = ["Imported", "convert"]
