"""Which tests run. `--fast` leaves out those that start a process or a browser."""

import pytest

from tests.settings import ON_POSTGRES

PROCESS_FIXTURES = {"browser", "make_studio", "redis_server", "postgres_server", "trial", "world"}
DATABASE_FIXTURES = {"db", "transactional_db"}


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="only the tests that need no process or browser")


def _is_slow(item):
    return bool(PROCESS_FIXTURES & set(item.fixturenames) or item.get_closest_marker("slow"))


def _tests_the_database(item):
    """Browser tests are about the pages. The queries behind each page are run on PostgreSQL by the access table."""
    uses_it = DATABASE_FIXTURES & set(item.fixturenames) or item.get_closest_marker("django_db")
    return bool(uses_it) and "browser" not in item.fixturenames


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        return not (config.getoption("fast") and _is_slow(item)) and (_tests_the_database(item) or not ON_POSTGRES)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)
