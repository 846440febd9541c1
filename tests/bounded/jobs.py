"""What the pool's tests run in its processes."""

import os
import re
import sys
import time
from pathlib import Path

from swarmstudio import bounded


def backtrack():
    return re.match(r"^(\w+\s?)*$", "word " * 5 + "a" * 60 + ".")


def hoard():
    return len(bytearray(900_000_000))


def surroundings():
    print("a library's chatter")
    return "django" in sys.modules, dict(os.environ)


def nested():
    return os.getpid(), bounded.run(bounded.Budget(1), os.getpid)


def announce_and_sleep(file):
    Path(f"{file}.draft").write_text(str(os.getpid()))
    Path(f"{file}.draft").rename(file)
    time.sleep(600)
