from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from uuid import UUID

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Q

from designer.models import Team
from swarmstudio.database.prepared import prepared

pytestmark = pytest.mark.django_db


@pytest.fixture
def teams():
    owners = [User.objects.create(username=name) for name in ("ada", "100%s'")]
    return [Team.objects.create(owner=owner, name=owner.username, draft="{}") for owner in owners]


def test_a_query_is_built_once_and_gives_fresh_rows_for_each_call(teams):
    builds = []

    @prepared
    def owned(owner: int, name: str, since: datetime):
        builds.append(1)
        return Team.objects.select_related("owner").filter(Q(owner=owner) | Q(name=name), created__gte=since)

    ada, other = teams
    assert owned(ada.owner_id, "", ada.created) == [ada]
    assert owned(ada.owner_id, "", ada.created + timedelta(microseconds=1)) == []
    Team.objects.update(draft="[]")
    (found,) = owned(0, other.name, ada.created)
    assert (found.id, found.created, found.draft, found.owner.username) == (other.id, other.created, "[]", other.name)
    assert builds == [1]


def test_a_collection_of_any_size_and_none_mean_what_they_do_to_the_orm(teams):
    @prepared
    def others(ids: Collection[UUID], deleted_at: datetime):
        return Team.objects.exclude(id__in=ids).filter(deleted_at=deleted_at).values_list("id", flat=True)

    ada, other = teams
    assert set(others([], None)) == {ada.id, other.id}
    Team.objects.update(deleted_at=ada.created)
    assert others([], None) == others({ada.id, other.id}, ada.created) == []
    assert (others({ada.id}, ada.created), others([other.id], ada.created)) == ([other.id], [ada.id])


def test_keyword_arguments_may_change_the_sql(teams):
    @prepared
    def ids(*, newest_first: bool):
        return Team.objects.order_by("-created" if newest_first else "created").values_list("id", flat=True)[:1]

    assert [ids(newest_first=each) for each in (False, True, False)] == [[teams[n].id] for n in (0, 1, 0)]


def test_each_thread_uses_its_own_connection(teams):
    @prepared
    def names():
        return User.objects.values_list("username", flat=True)

    def elsewhere():
        try:
            return names()
        finally:
            connection.close()

    assert len(names()) == 2
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(elsewhere).result() == []  # this test's transaction is not committed
