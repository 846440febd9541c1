"""The templates: teams to start from, each with a sample task and eval cases."""

import copy
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from swarmstudio.engine import teamfile
from swarmstudio.engine.teamfile import Document

FOLDER = Path(__file__).parent

# In the gallery's order. Each slug names a file in teams/ and one in cases/.
PATTERNS = {
    "game-design-document": "Open swarm",
    "travel-desk": "Routed swarm",
    "two-languages": "Routed swarm",
    "customer-service": "Routed swarm with approval",
    "airline-desk": "Guarded swarm with state",
    "help-desk-with-documents": "One agent that cites documents",
    "currency-desk": "Group chat",
    "research-crew": "Crew",
    "deep-research": "One branch for each item",
    "supervisor": "Supervisor",
    "content-and-tech": "Supervisor of swarms",
    "review-loop": "Review loop",
    "reason-and-act": "One agent with tools",
}


@dataclass(frozen=True)
class Template:
    slug: str
    title: str
    pattern: str
    description: str
    document: Document
    task: str  # a sample, with its `inputs`
    inputs: dict[str, str]
    cases: list[dict[str, Any]]


def templates() -> list[Template]:
    return [copy.deepcopy(_read(slug)) for slug in PATTERNS]


def find(name: str) -> Template | None:
    """By slug or title, in any letter case, with spaces, hyphens or underscores."""
    slug = re.sub(r"[\s_-]+", "-", name.strip().casefold())
    return copy.deepcopy(_read(slug)) if slug in PATTERNS else None


def collections_of(slug: str) -> dict[str, list[Path]]:
    """The pages that a template comes with, by their collection's name."""
    return {folder.name: sorted(folder.iterdir()) for folder in sorted(FOLDER.glob(f"pages/{slug}/*"))}


@cache
def _read(slug: str) -> Template:
    document = teamfile.load(teamfile.read_text(FOLDER / "teams" / f"{slug}.yaml"))
    cases = teamfile.load_data(teamfile.read_text(FOLDER / "cases" / f"{slug}.yaml"))
    return Template(
        slug=slug,
        title=document["name"],
        pattern=PATTERNS[slug],
        description=document["description"],
        document=document,
        task=cases[0]["task"],
        inputs=cases[0].get("inputs", {}),
        cases=cases,
    )
