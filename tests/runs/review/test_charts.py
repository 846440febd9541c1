import html
import re
from datetime import UTC, date, datetime

import pytest
from django.utils import timezone

from runs.models import Run
from runs.review import charts
from tests.runs.review.conftest import listed


def on(day, hour=12):
    return datetime(2020, 5, day, hour, 30, tzinfo=UTC)


def values(bars):
    return {bar.label: bar.value for bar in bars if bar.value}


def test_charts_add_up_the_runs(stored, teammate):
    stored(created=on(1, 0), seconds=0.5, cost=0.25, model_calls=1)
    stored(created=on(1, 23), seconds=5, cost=0.5, model_calls=1, status="failed", reason="max_cost", owner=teammate)
    stored(created=on(3), seconds=4000, model_calls=1)
    stored(created=on(3), seconds=9, status="running", reason="")
    drawn = charts.draw(Run.objects.all(), date(2020, 5, 1), date(2020, 5, 4))
    assert (drawn.runs, drawn.cost, drawn.unpriced) == (4, 0.75, 1)
    assert drawn.completed_share == pytest.approx(200 / 3)
    assert drawn.mean_seconds == pytest.approx(4005.5 / 3)
    assert [bar.parts for bar in drawn.outcomes] == [
        {"completed": 1, "failed": 1},
        {},
        {"completed": 1, "unfinished": 1},
        {},
    ]
    assert values(drawn.spend) == {"2020-05-01": 0.75}
    assert values(drawn.reasons) == {"answered": 2, "max_cost": 1}
    assert values(drawn.durations) == {"0 s to 1 s": 1, "5 s to 15 s": 1, "1 h or more": 1}
    assert values(drawn.spenders) == {"teammate": 0.5, "owner": 0.25}


def test_a_long_span_has_a_bar_for_each_month(stored):
    stored(created=on(1))
    stored(created=on(31))
    drawn = charts.draw(Run.objects.all(), None, date(2020, 12, 31))
    assert (len(drawn.outcomes), values(drawn.outcomes)) == (8, {"2020-05": 2})
    assert drawn.outcomes[0].query == {"since": "2020-05-01", "until": "2020-05-31"}


def test_the_page_starts_with_the_last_thirty_days(as_staff, stored, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: on(1))
    stored(days_ago=29)
    stored(days_ago=30)
    drawn = as_staff.get("/review/charts/", follow=True).context["charts"]
    assert (drawn.runs, len(drawn.outcomes)) == (1, 30)


def test_a_spenders_link_lists_the_runs_that_their_bar_counts(as_staff, stored, teammate):
    own, for_a_guest = stored(cost=0.25), stored(cost=0.5, for_team=True, guest="ann")
    stored(cost=0.1, owner=teammate)

    page = as_staff.get("/review/charts/", follow=True)
    (link,) = re.findall(r'href="([^"]+)"><bdi>owner</bdi>', page.text)

    assert values(page.context["charts"].spenders)["owner"] == 0.75
    assert set(listed(as_staff, html.unescape(link))) == {own, for_a_guest}
