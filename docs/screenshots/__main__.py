"""Starts a studio, gives it teams that go wrong and their fixes, and photographs its pages."""

import io
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.rig.studio import new_studio
from docs.screenshots import replies, story
from docs.screenshots.film import film
from tests.support.embedding_server import EmbeddingServer
from tests.support.model_server import ModelServer
from tests.support.programs import program
from tests.support.studio import ROOT, Studio
from tests.support.waiting import wait_for

IMAGES = ROOT / "docs/images"
TEMPLATES = ROOT / "designer/gallery/teams"
MODEL = "openai/scripted"
SECONDS_A_WORD = 0.09
CASES = [
    {"name": "Ends within its limits", "task": replies.TASK, "no_guardrail": True},
    {"name": "Gives a verdict", "task": replies.TASK, "keywords": ["verdict"]},
    {"name": "Hears from the lore keeper", "task": replies.TASK, "required_agents": ["lore_keeper"]},
]


@dataclass
class Stage:
    page: Page
    api: httpx.Client
    model: ModelServer

    def call(self, method: str, path: str, **body: Any) -> Any:
        return self.api.request(method, f"/api/v1{path}", **body).raise_for_status().json()

    def pace(self, seconds_a_word: float) -> None:
        self.model.answer(partial(replies.reply, pace=seconds_a_word))

    def start(self, team: str, version: int, task: str = replies.TASK) -> str:
        return str(self.call("POST", "/runs", json={"team": team, "version": version, "task": task})["id"])

    def wait_until_ended(self, path: str) -> None:
        wait_for(lambda: self.call("GET", path)["status"] not in ("queued", "running"), f"{path} to end")

    def photograph(self, name: str, path: str, showing: str) -> None:
        self.page.goto(path, wait_until="networkidle")
        self.save(name, showing)

    def save(self, name: str, showing: str) -> None:
        self.page.get_by_text(showing).first.wait_for()
        picture = Image.open(io.BytesIO(self.page.screenshot(animations="disabled"))).convert("RGB")
        picture.quantize(256).save(IMAGES / f"{name}.png", optimize=True)


def template(name: str) -> str:
    return f"model: {MODEL}\n" + (TEMPLATES / f"{name}.yaml").read_text()


def looping_then_fixed(stage: Stage) -> str:
    fixed = template("game-design-document")
    looping = fixed.replace(replies.RULE_TO_ACCEPT, "look for another flaw")
    team = stage.call("POST", "/teams", content=looping)["id"]
    stage.call("PUT", f"/teams/{team}", content=fixed)
    return str(team)


def designer(stage: Stage) -> None:
    team = stage.call("POST", "/teams", content=template("travel-desk"))["id"]
    stage.photograph("designer", f"/teams/{team}/?node=flight&field=prompt", showing="No problems")


def inspector(stage: Stage, team: str) -> None:
    stage.pace(SECONDS_A_WORD / 2)
    run = stage.start(team, version=1)
    stage.wait_until_ended(f"/runs/{run}")
    stage.photograph("inspector", f"/runs/{run}/", showing="Back and forth")


def live_run(stage: Stage, team: str) -> None:
    stage.pace(SECONDS_A_WORD)
    stage.page.emulate_media(reduced_motion="reduce")
    stage.page.goto(f"/runs/{stage.start(team, version=2)}/")
    stage.page.get_by_text("Running").first.wait_for()
    film(stage.page, until=stage.page.get_by_text("Completed").first, path=IMAGES / "live-run.gif")


def insights(stage: Stage, team: str) -> None:
    stage.pace(0)
    stage.call("POST", f"/teams/{team}/cases-file", json=CASES)
    started = stage.call("POST", f"/teams/{team}/evals", json={"versions": [1, 2], "repeat": 5})["id"]
    stage.wait_until_ended(f"/evals/{started}")
    stage.photograph("insights", f"/teams/{team}/insights/", showing="Commonest paths")


def fixing_a_team(stage: Stage) -> None:
    """Takes the steps of docs/fixing-a-team.md."""
    page = stage.page
    page.set_viewport_size({"width": 1200, "height": 760})
    page.goto("/models/")
    page.get_by_label("an embedding model on a connection").fill("ollama/words")
    with page.expect_navigation():
        page.get_by_role("button", name="Use this encoder").click()
    stage.model.answer(story.reply)
    team = stage.call("POST", "/teams", content=f"model: {MODEL}\n{story.TEAM}")["id"]
    run = stage.start(team, version=1, task=story.TASK)
    stage.wait_until_ended(f"/runs/{run}")
    stage.photograph("wrong-run", f"/runs/{run}/", showing="Back and forth")

    page.locator("article[data-turn='1']").get_by_role("button", name="What it saw").click()
    stage.save("what-it-saw", showing="Exact JSON")

    page.goto(f"/runs/{run}/", wait_until="networkidle")
    page.keyboard.press("c")
    stage.save("correction", showing="should have gone to")
    page.keyboard.press("2")
    page.get_by_text("Turn 1 is corrected: front → returns.").wait_for()

    stage.call("POST", f"/teams/{team}/cases-file", json=story.CASES)
    page.goto(f"/teams/{team}/evals/")
    page.get_by_label("(published)").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Start the eval").click()
    started = page.url.rstrip("/").rpartition("/")[2]
    stage.wait_until_ended(f"/evals/{started}")
    stage.photograph("eval", page.url, showing="better")


def become_first_admin(page: Page, studio: Studio) -> None:
    page.goto(next(word for word in studio.output.split() if "/welcome/" in word))
    page.fill("[name=username]", "admin")
    for field in ("password1", "password2"):
        page.fill(f"[name={field}]", "only for the pictures")
    page.keyboard.press("Enter")
    page.wait_for_url("**/teams/")


def admins_api(studio: Studio) -> httpx.Client:
    headers = {"Authorization": f"Bearer {studio.command('token', 'admin').stdout.strip()}"}
    return httpx.Client(base_url=studio.url, headers=headers, timeout=60, trust_env=False)


def main() -> None:
    chromium = program("Chromium", "chromium", "chromium-browser", "google-chrome")
    with (
        closing(ModelServer()) as model,
        closing(EmbeddingServer()) as encoder,
        new_studio(OPENAI_BASE_URL=model.url, OPENAI_API_KEY="none", OLLAMA_HOST=encoder.root) as studio,
        sync_playwright() as playwright,
    ):
        studio.start()
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(base_url=studio.url, viewport={"width": 1440, "height": 900})
        become_first_admin(page, studio)
        stage = Stage(page, admins_api(studio), model)
        team = looping_then_fixed(stage)
        designer(stage)
        inspector(stage, team)
        live_run(stage, team)
        insights(stage, team)
        fixing_a_team(stage)
    for picture in sorted(IMAGES.iterdir()):
        print(f"{picture.relative_to(ROOT)}: {picture.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
