"""Programs that only some tests need."""

import os
import shutil

import pytest


def missing(what):
    """Skips the test. CI sets TEST_NO_SKIPS, since there a skip would hide a broken set-up."""
    if os.environ.get("TEST_NO_SKIPS"):
        pytest.fail(f"{what} is not installed.")
    pytest.skip(f"{what} is not installed.")


def program(what, *names, also_in=()):
    path = os.pathsep.join([os.environ["PATH"], *map(str, also_in)])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None) or missing(what)
