"""The run page on a run of 1,000 turns, in Chromium: opening it, replaying it, and the bytes that an event costs.

python -m benchmarks.inspector [--turns N]
"""

import argparse
import asyncio
import gzip
import json
import shutil
import statistics
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, Page, async_playwright
from pydantic_core import to_json

from benchmarks.rig.studio import Rig, rig

BUNDLE = Path(__file__).resolve().parents[1] / "static/js/inspector.js"
OPENINGS = 5
MOVES = 100
LOG_IN = """
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.get(username="owner"))
print(settings.SESSION_COOKIE_NAME, client.session.session_key)
"""
# Milliseconds from the start of navigation until the last turn has been painted.
OPENED = """turn => new Promise(done => {
  const look = () => document.querySelector(`article[data-turn="${turn}"]`)
    ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look);
  look();
})"""
# Notes the milliseconds from each input until the frame that answers it has been painted.
STOPWATCH = """() => {
  window.lags = [];
  const note = ({timeStamp}) => requestAnimationFrame(() => setTimeout(() => lags.push(performance.now() - timeStamp)));
  addEventListener("pointermove", note);
  addEventListener("keydown", note);
}"""


def spread(values: list[float]) -> str:
    ordered = sorted(values)
    return f"median {statistics.median(ordered):.0f} ms, 95th percentile {ordered[int(len(ordered) * 0.95)]:.0f} ms"


async def rows_of(studio: Rig, run: str) -> list[Any]:
    async with studio.http.ws_connect(f"/ws/runs/{run}", params={"view": 1}, max_msg_size=0) as socket:
        patches = [json.loads(frame.data)["patch"] async for frame in socket]
    return [row for patch in patches if patch for row in patch["rows"]]


def bytes_an_event(rows: list[Any], turn: int) -> float:
    """Over the five turns that end with `turn`, one for each agent of the ring."""
    starts = {row["number"]: row["seq"] for row in rows if row["kind"] == "turn"}
    first, last = starts[turn - 4], starts[turn + 1]
    return len(to_json([row for row in rows if first <= row["seq"] < last])) / int(last - first)


async def page_cpu(devtools: CDPSession) -> float:
    """Milliseconds that the page's thread has worked. Unlike the clock, this does not grow with the machine's load."""
    metrics = (await devtools.send("Performance.getMetrics"))["metrics"]
    return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")) * 1000


async def lags(page: Page) -> list[float]:
    taken: list[float] = await page.evaluate("new Promise(done => setTimeout(() => done(lags.splice(0)), 200))")
    return taken


async def drag(page: Page, turns: int) -> list[float]:
    track = await page.get_by_role("slider").bounding_box()
    assert track
    await page.mouse.move(track["x"] + 20, track["y"] + 8)
    await page.mouse.down()
    await page.mouse.move(track["x"] + track["width"] * 0.9, track["y"] + 8, steps=MOVES)
    await page.mouse.up()
    shown = int(await page.locator("article").last.get_attribute("data-turn") or 0)
    assert turns / 2 < shown < turns, shown
    return await lags(page)


async def step(page: Page) -> list[float]:
    for _ in range(MOVES):
        await page.keyboard.press("ArrowLeft")
        await page.evaluate("new Promise(requestAnimationFrame)")
    return await lags(page)


async def in_the_browser(studio: Rig, run: str, turns: int) -> None:
    name, session = studio.studio.command("shell", "--no-imports", "-c", LOG_IN).stdout.split()[-2:]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(viewport={"width": 1440, "height": 900})
        await page.context.add_cookies([{"name": name, "value": session, "url": studio.studio.url}])
        devtools = await page.context.new_cdp_session(page)
        await devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        openings = []
        for _ in range(OPENINGS):
            await page.goto(f"{studio.studio.url}/runs/{run}/", wait_until="commit")
            openings.append(await page.evaluate(OPENED, turns))
        print(f"opening: median {statistics.median(openings):.0f} ms, the first {openings[0]:.0f} ms (target: 1,000)")
        print(f"opening, page CPU: {await page_cpu(devtools):.0f} ms")
        await page.evaluate(STOPWATCH)
        for label, moves in (("dragging", drag(page, turns)), ("stepping", step(page))):
            before = await page_cpu(devtools)
            waits = spread(await moves)
            print(f"{label}, input to frame: {waits}; {(await page_cpu(devtools) - before) / MOVES:.1f} ms of page CPU")
        await browser.close()


async def measure(turns: int) -> None:
    print(f"script: {len(gzip.compress(BUNDLE.read_bytes())) / 1000:.0f} kB gzipped")
    async with rig() as studio:
        run = await studio.start(turns)
        await studio.watch(run, as_a_page=False)
        await studio.finished(run, turns)
        before = studio.cpu_seconds()
        rows = await rows_of(studio, run)
        print(f"the whole view: {len(to_json(rows)) / 1e6:.1f} MB, {studio.cpu_seconds() - before:.2f} s of server CPU")
        early, late = bytes_an_event(rows, 10), bytes_an_event(rows, turns)
        print(f"bytes an event: {early:.0f} at turn 10, {late:.0f} at turn {turns:,}")
        await in_the_browser(studio, run, turns + 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    asyncio.run(measure(parser.parse_args().turns))
