"""How many messages reach the right desk, with the built-in encoder and a real model behind it.

It downloads the encoder, unless `--encoders` names a folder that has it. The campus messages in `routing_data/` were
written, translated and labelled by a language model.
"""

import argparse
import asyncio
import csv
import json
import statistics
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks.rig.studio import new_studio
from swarmstudio.encoders import download
from swarmstudio.encoders.built_in import BuiltInEncoder
from swarmstudio.routing import matcher

DATA = Path(__file__).parent / "routing_data"
CAMPUS = {
    "english": ("english", "english"),
    "chinese": ("chinese", "chinese"),
    "across": ("english", "chinese"),  # taught in the first, asked in the second
}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def load(name):
    """The team, and the (task, desk) pairs to teach, to test and that are strays."""
    if name in CAMPUS:
        rows, (taught, asked) = rows_of(DATA / "campus.csv"), CAMPUS[name]
        uses = {"teach": taught, "test": asked, "strays": asked}
        sets = [[(row[language], row["desk"]) for row in rows if row["use"] == use] for use, language in uses.items()]
        return yaml.safe_load((DATA / "campus.yaml").read_bytes()), *sets
    [team] = Path(name).glob("*.yaml")
    files = [Path(name, f"{use}.csv") for use in ("teach", "test", "strays")]
    return yaml.safe_load(team.read_bytes()), *([(row["task"], row["desk"]) for row in rows_of(f)] for f in files)


def teach(team, examples):
    entry = next(iter(team["nodes"]))
    holders = {edge["to"]: edge for edge in team["edges"] if edge["from"] == entry} | {entry: team["nodes"][entry]}
    for task, desk in examples:
        holders[desk].setdefault("examples", []).append(task)
    return entry, {desk: holder.get("examples", []) for desk, holder in holders.items()}


def decisions(studio, team, rows, model):
    (studio.folder / "team.json").write_text(json.dumps(team))
    with (studio.folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("task", "desk"), *rows])
    done = studio.command("routes", "team.json", "rows.csv", "--model", model, "--json")
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)["rows"]


async def milliseconds(encoder, routes, messages):
    """Of CPU, in all threads. The first loads the encoder and learns the examples."""
    spent = []
    for message in ["Hello", *messages]:
        began = time.process_time()
        await matcher.match(encoder, routes, message)
        spent.append(1000 * (time.process_time() - began))
    return spent


def share(count, total):
    return f"{count} of {total} ({count / max(total, 1):.0%})"


def measure(studio, encoder, name, model):
    team, examples, tests, strays = load(name)
    entry, routes = teach(team, examples)
    rows = decisions(studio, team, tests + strays, model)
    tested, strayed = rows[: len(tests)], rows[len(tests) :]
    right = [row for row in tested if row["got"] == row["expected"]]
    taught = sum(row["by"] == "examples" for row in tested)
    taken = sum(row["by"] == "examples" and row["got"] != entry for row in strayed)
    first, *later = asyncio.run(milliseconds(encoder, routes, [task for task, _ in tests]))
    print(f"{name}, on {model}")
    print(f"  right desk: {share(len(right), len(tests))}; target 85%")
    print(f"  decided with no model call: {share(taught, len(tests))}; target 60%")
    print(f"  of those, right: {share(sum(row['by'] == 'examples' for row in right), taught)}; target 95%")
    print(f"  strays handed off by examples: {share(taken, len(strays))}; target at most 20%")
    print(f"  CPU for a decision: median {statistics.median(later):.1f} ms, most {max(later):.1f} ms; target 20 ms")
    print(f"  CPU for the first: {first:.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    about = f"{', '.join(CAMPUS)}, or a folder with a team file, teach.csv, test.csv and strays.csv"
    parser.add_argument("sets", nargs="*", default=list(CAMPUS), metavar="SET", help=about)
    parser.add_argument("--url", help="an OpenAI-compatible server; without one, dry-run stands in for the model")
    parser.add_argument("--model", default="model", help="its model's name")
    parser.add_argument("--encoders", type=Path, help="where to keep the encoder")
    options = parser.parse_args()
    server = {"OPENAI_BASE_URL": options.url, "OPENAI_API_KEY": "none"} if options.url else {}
    with tempfile.TemporaryDirectory() as data, new_studio(SWARMSTUDIO_DATA=data, **server) as studio:
        encoder = BuiltInEncoder(Path(data, "encoders"))
        if options.encoders:
            options.encoders.mkdir(parents=True, exist_ok=True)
            encoder.folder.symlink_to(options.encoders.resolve())
        download.fetch(encoder)
        studio.command("fetch-encoder").check_returncode()
        for name in options.sets:
            measure(studio, encoder, name, f"openai/{options.model}" if options.url else "dry-run")


if __name__ == "__main__":
    main()
