"""How long it takes to read, check and draw large teams, and to refuse files past the limits."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import median
from typing import Any
from uuid import uuid4

from designer.picture import layout, svg
from swarmstudio.engine import lint, teamfile

PROMPT = "You answer questions on one subject, briefly and with the facts that you were given. " * 6


def team(size: int, kind: str) -> dict[str, Any]:
    names = [f"agent_{number}" for number in range(size)]
    nodes = {
        name: {"description": "Knows one subject.", "prompt": f"{PROMPT}Otherwise hand off to {after}."}
        for name, after in zip(names, [*names[1:], names[0]], strict=True)
    }
    edges = [
        {"from": name, "to": names[(number + step) % size], "when": "It knows better."}
        for number, name in enumerate(names)
        for step in (1, 7, 31)
    ]
    return {"name": "Large", "nodes": nodes} | ({"handoffs": "any"} if kind == "open" else {"edges": edges})


def check_afresh(document: dict[str, Any]) -> None:
    """The checks remember a large team."""
    lint.check(document | {"description": uuid4().hex})


def report(what: str, work: Callable[[], object]) -> None:
    """By the clock, since a large file is worked on in another process."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        with suppress(teamfile.TeamFileError):
            work()
        times.append(time.perf_counter() - start)
    print(f"{what:<48}{median(times) * 1000:8.1f} ms")


def main() -> None:
    for size in (100, 200):
        for kind in ("routed", "open"):
            document, about = team(size, kind), f"{size} agents, {kind}"
            report(f"read {about}", partial(teamfile.read, teamfile.dump(document)))
            report(f"check {about}", partial(check_afresh, document))
            report(f"lay out {about}", partial(layout.positions, teamfile.parse(document)))
            report(f"draw {about}", partial(svg.draw, teamfile.parse(document)))
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))
    refused = {
        "3 MB": "#" * 3_000_000,
        "an alias bomb": bomb,
        "a million brackets": "a: " + "[" * 1_000_000,
        "900,000 values": "a: [" + "x," * 900_000 + "]",
    }
    for what, text in refused.items():
        report(f"refuse {what}", partial(teamfile.load, text))


if __name__ == "__main__":
    main()
