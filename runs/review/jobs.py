from runs.history import search
from runs.review import actions
from swarmstudio.jobs.registry import Attempt, job, periodic

# Few enough that runs in progress never wait long for the database.
_DELETIONS_AT_A_TIME = 50


@periodic("review.retention", seconds=5)
def delete_expired_runs() -> None:
    actions.delete_expired(_DELETIONS_AT_A_TIME)


@periodic("review.search_index", seconds=5)
def repair_search_index() -> None:
    search.repair_index()


@job("review.compact_search_index", at_once=1)
def compact_search_index(_: Attempt) -> None:
    search.compact_index()
