"""The studio's settings, cut off from the data and model servers of whoever runs the tests."""

import atexit
import os
import shutil
import tempfile

from tests.support.ports import free_port

for name in list(os.environ):
    if name.startswith(
        ("OPENAI_", "OLLAMA_", "GEMINI_", "ANTHROPIC_", "OTEL_", "SWARMSTUDIO_", "DATABASE_URL", "REDIS_URL")
    ):
        del os.environ[name]

os.environ["SWARMSTUDIO_DATA"] = tempfile.mkdtemp(prefix="swarmstudio-tests-")
atexit.register(shutil.rmtree, os.environ["SWARMSTUDIO_DATA"], ignore_errors=True)

# A fast machine would reach the usual limit, and the count of a user's id goes on from one test to the next.
os.environ["SWARMSTUDIO_MAX_REQUESTS_A_SECOND"] = "100000"

# With TEST_DATABASE=postgres, the fixtures start a private server on this port.
ON_POSTGRES = os.environ.get("TEST_DATABASE") == "postgres"
POSTGRES_PORT = free_port()
if ON_POSTGRES:
    os.environ["DATABASE_URL"] = f"postgres://postgres@127.0.0.1:{POSTGRES_PORT}/postgres"

from swarmstudio.settings import *  # noqa: E402, F403
from swarmstudio.settings import DATA_DIR, DATABASES  # noqa: E402

os.environ.pop("DATABASE_URL", None)
if not ON_POSTGRES:
    # A file, because threads share an in-memory database with table locks that the real one does not have.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
