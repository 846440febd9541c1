"""Fills a running studio for `benchmarks.doors`. It is imported in `swarmstudio shell`."""

import json

from django.conf import settings
from django.test import Client

from benchmarks.rig.prose import Prose
from designer.documents.actions import create_collection
from runs.chat.actions import set_chat
from runs.models import Run
from swarmstudio import vault
from swarmstudio.accounts import people
from swarmstudio.jobs.models import Job
from tests.designer.documents import library
from tests.support import growth
from tests.support.waiting import wait_for


def fill(own_run: str, guests_run: str, model_url: str, sizes: dict[str, int]) -> None:
    """Copies the two runs, which are of one team. Prints what the benchmark needs, as JSON."""
    own, guests = Run.objects.get(id=own_run), Run.objects.get(id=guests_run)
    team, owner, prose = own.team, people.ensure(own.owner.username, admin=True), Prose()
    runs = growth.add_runs(own, sizes["runs"])
    growth.add_runs(guests, sizes["guests"])
    growth.add_corrections(runs[: sizes["cases"]], *own.node_history)
    # No run here waits, so nothing is sent.
    webhook = team.subscriptions.create(events=["run.waiting"], sealed_url=vault.seal(model_url))
    growth.add_deliveries(webhook, runs)
    growth.add_teams(team, sizes["teams"])
    collection = create_collection(owner, f"Help for {team.name}")
    for number in range(sizes["documents"]):
        library.add(collection, f"{number}.md", "\n\n".join(prose.paragraph() for _ in range(5)))
    wait_for(lambda: not Job.objects.filter(kind__startswith="documents.").exists(), "indexing", timeout=600)
    browser = Client()
    browser.force_login(owner)
    made = {
        "cookie": f"{settings.SESSION_COOKIE_NAME}={browser.session.session_key}",
        "chat": set_chat(team, owner, enabled=True).key,
        "collection": str(collection.id),
        "words": prose.words(4),
    }
    print(json.dumps(made))
