"""Small teams, and a model for the ring that needs no script, so that a call may be repeated."""

import re

from designer.actions import create_team
from tests.support.model_server import Say, call, handoff

SOLO = {"name": "Solo", "nodes": {"a": {"prompt": "You are a."}}}
PAIR = {"name": "Pair", "handoffs": "any", "nodes": {"a": {"prompt": "You are a."}, "b": {"prompt": "You are b."}}}
KEEPER = {"name": "Keeper", "nodes": {"a": {"prompt": "You are a.", "tools": ["remember"]}}}
SIGN_OFF = {"name": "Sign-off", "nodes": {"ok": {"kind": "human", "prompt": "Go on?", "choices": ["Yes", "No"]}}}
RING = "abc"


def version_of(user, document):
    return create_team(user, document, publish=True).published


def ring(booking_url=None):
    """With a URL, each agent books there once, with a tool that is not repeatable, before it hands off."""
    team = {"name": "Ring", "handoffs": "any", "limits": {"max_handoffs": 500, "max_iterations": 500}}
    nodes = {name: {"prompt": f"You are {name}.", "tools": ["book"] if booking_url else []} for name in RING}
    parameters = {"type": "object", "properties": {"what": {"type": "string"}}}
    book = {"kind": "http", "method": "POST", "url": f"{booking_url}?what={{what}}", "parameters": parameters}
    return team | {"nodes": nodes, "tools": {"book": book} if booking_url else {}}


def ring_path(laps):
    return [RING[lap % len(RING)] for lap in range(laps + 1)]


def lap_of(seen):
    return max(map(int, re.findall(r"lap-(\d+)", seen.text)), default=0)


def ring_model(**style):
    """Answers a task such as "job7 for 5 laps"."""

    def answer(seen):
        job, laps = re.search(r"(\w+) for (\d+) laps", seen.text).groups()
        lap = lap_of(seen)
        if "book" in seen.tools and seen.messages[-1]["role"] != "tool":
            return Say(call("book", what=f"{job}-{lap}"), **style)
        if lap == int(laps):
            return Say("All done here.", **style)
        return Say("One two three four.", handoff(RING[(lap + 1) % len(RING)], f"lap-{lap + 1}"), **style)

    return answer
