import pytest

from tests.whole.access.world import build


@pytest.fixture
def world(transactional_db, model_server, website, settings):
    settings.MAX_REQUESTS_A_SECOND = 100_000
    return build(model_server, website)
