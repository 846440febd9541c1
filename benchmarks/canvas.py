"""How smooth the designer is with a large team: `python -m benchmarks.canvas [NODES]`.

Opens a team in headless Chromium, on a studio of its own, then drags a node, pans, and types a prompt. For each it
prints the main thread's work for one step, of which a frame at 60 Hz has room for 16.7 ms, and the time between frames.
"""

import json
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any
from urllib.parse import urljoin

from playwright.sync_api import Page, sync_playwright

from benchmarks.rig.studio import new_studio

STEPS = 120

SEED = """
import json, sys
from django.contrib.auth.models import User
from django.test import Client
from designer import actions
user, client = User.objects.create_user("benchmark"), Client()
client.force_login(user)
print(actions.create_team(user, json.load(sys.stdin)).get_absolute_url(), client.session.session_key)
"""

RECORD_FRAMES = """() => {
  window.frameTimes = [];
  const note = (time) => { window.frameTimes.push(time); requestAnimationFrame(note); };
  requestAnimationFrame(note);
}"""


def large_team(size: int) -> dict[str, Any]:
    """A tree of agents, three to a parent, with a labelled handoff each way."""
    nodes = {f"agent_{n}": {"description": f"Handles topic {n}.", "prompt": "Answer, then stop."} for n in range(size)}
    pairs = [pair for n in range(1, size) for pair in (((n - 1) // 3, n), (n, (n - 1) // 3))]
    edges = [{"from": f"agent_{a}", "to": f"agent_{b}", "when": f"The task is about topic {b}."} for a, b in pairs]
    return {"name": "Large", "nodes": nodes, "edges": edges}


@contextmanager
def studio(team: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The address of the team's designer, and a session that may open it."""
    with new_studio() as running:
        path, session = running.command("shell", "--no-imports", "-c", SEED, input=json.dumps(team)).stdout.split()[-2:]
        yield running.start().url + path, session


def measure(page: Page, name: str, step: Callable[[int], None]) -> None:
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def worked() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))

    page.evaluate("window.frameTimes.length = 0")
    before = worked()
    for number in range(STEPS):
        step(number)
    work = (worked() - before) * 1000 / STEPS
    gaps = [later - earlier for earlier, later in pairwise(page.evaluate("window.frameTimes"))]
    median, worst = statistics.median(gaps), statistics.quantiles(gaps, n=20)[-1]
    print(
        f"{name:<6}{work:6.1f} ms of work a step; frames {median:.1f} ms apart, {worst:.1f} ms at the 95th percentile"
    )


def drag(page: Page, name: str, x: float, y: float) -> None:
    page.mouse.move(x, y)
    page.mouse.down()
    measure(page, name, lambda step: page.mouse.move(x + 4 * (30 - abs(step % 60 - 30)), y + step / 2))
    page.mouse.up()


def main(size: int) -> None:
    team = large_team(size)
    with studio(team) as (url, session), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.context.add_cookies([{"name": "swarmstudio_session", "value": session, "url": urljoin(url, "/")}])
        began = time.perf_counter()
        page.goto(url)
        page.locator(".box").last.wait_for()
        opened = time.perf_counter() - began
        print(f"{size} nodes and {len(team['edges'])} labelled edges, all in view, open in {opened:.2f} s")
        page.evaluate(RECORD_FRAMES)
        page.wait_for_function("() => window.frameTimes.length > 5")
        node, board = page.locator("[data-node=agent_5]").bounding_box(), page.locator(".board").bounding_box()
        assert node and board
        drag(page, "drag", node["x"] + node["width"] / 2, node["y"] + node["height"] / 2)
        page.get_by_label("Prompt", exact=True).focus()
        measure(page, "type", lambda _: page.keyboard.press("a", delay=30))
        drag(page, "pan", board["x"] + 8, board["y"] + 8)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
