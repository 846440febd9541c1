"""The users that tests act as. Log one in with `client.force_login(owner)`."""

import pytest
from django.contrib.auth.models import User

pytest_plugins = [
    "tests.support.tiers",
    "tests.support.servers",
    "tests.support.model_server",
    "tests.support.embedding_server",
    "tests.support.studio",
    "tests.support.browser",
    "tests.support.website",
    "tests.support.runs",
]

PASSWORD = "a long test password"


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner", password=PASSWORD)


@pytest.fixture
def teammate(db):
    return User.objects.create_user("teammate", password=PASSWORD)


@pytest.fixture
def stranger(db):
    return User.objects.create_user("stranger", password=PASSWORD)


@pytest.fixture
def staff(db):
    return User.objects.create_superuser("staff", password=PASSWORD)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(database_server):
    """pytest-django asks for this before it makes the test database."""
