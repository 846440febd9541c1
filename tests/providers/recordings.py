"""Real exchanges with providers, from a folder beside the project. Without it, the tests that read them have none."""

import gzip
import json
import os
from pathlib import Path

FOLDER = Path(os.environ.get("TEST_RECORDINGS", Path(__file__).parents[3] / "shared" / "recordings"))
PROVIDERS = {"chat": "openai", "responses": "azure", "anthropic": "anthropic", "ollama": "ollama"}
FILES = [name for name in PROVIDERS if (FOLDER / f"{name}.jsonl.gz").exists()]


def conversations(name):
    with gzip.open(FOLDER / f"{name}.jsonl.gz") as lines:
        return [json.loads(line)["exchanges"] for line in lines]


def events(exchange):
    lines = (line.removeprefix("data:").strip() for line in exchange["body"].split("\n"))
    return [json.loads(line) for line in lines if line.startswith("{")]
