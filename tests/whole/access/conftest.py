import pytest

from tests.whole.access.world import build


@pytest.fixture
def world(transactional_db, model_server, website):
    return build(model_server, website)
