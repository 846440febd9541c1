"""Searching documents: how often the answer is found, how long a search takes, and what indexing costs a live run.

`recall` takes files of articles and questions in SQuAD's format, gzipped, such as XQuAD's. Each article becomes one
Markdown file. With several, the questions of each are also put to the first one's articles.
"""

import argparse
import asyncio
import gzip
import itertools
import json
import random
import statistics
import sys
import time
from pathlib import Path

import aiohttp

from benchmarks.rig.in_process import empty_studio
from benchmarks.rig.studio import rig
from tests.support.documents import pdf


def read_articles(path):
    """Files by name; and by id, each question with its answer and its paragraph."""
    articles = json.loads(gzip.decompress(path.read_bytes()))["data"]
    files = {f"{n}.md": "\n\n".join(p["context"] for p in each["paragraphs"]) for n, each in enumerate(articles)}
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    return files, {
        q["id"]: (q["question"], q["answers"][0]["text"], p["context"]) for p in paragraphs for q in p["qas"]
    }


def in_other_words(questions):
    """The tenth of them that share the fewest of their words with their paragraph."""
    from designer.documents.words import terms

    def shared(id):
        question, _, paragraph = questions[id]
        asked = set(terms(question))
        return len(asked.intersection(terms(paragraph))) / len(asked)

    return sorted(questions, key=shared)[: len(questions) // 10]


def recall(user, options):
    from designer.documents import jobs
    from tests.designer.documents.library import collection_of, work

    sets = [(path.name, *read_articles(path)) for path in options.articles]
    collections = [collection_of(user, files, name) for name, files, _ in sets]
    report_recall("by words", sets, collections)
    if options.encoders:
        use_the_encoder(options.encoders)
        jobs.follow_the_encoder()
        work()
        jobs.fill_pgvector()
        report_recall("with the encoder", sets, collections)


def report_recall(how, sets, collections):
    from designer.documents import search

    def hit(collection, question, answer):
        found = search.find(collection, question)
        assert len(found) <= 5
        assert sum(len(passage.text) for passage in found) <= 6000
        return any(answer in passage.text for passage in found)

    def show(what, hits):
        print(f"{how}, {what}: {sum(hits)} of {len(hits)}, {100 * sum(hits) / len(hits):.1f}%", flush=True)

    first_name, _, first = sets[0]
    for (name, _, questions), collection in zip(sets, collections, strict=True):
        hits = {id: hit(collection, question, answer) for id, (question, answer, _) in questions.items()}
        show(name, list(hits.values()))
        show(f"{name}, in other words", [hits[id] for id in in_other_words(questions)])
        if name != first_name:
            ids = list(questions)[::5]
            show(f"{name} put to {first_name}", [hit(collections[0], questions[id][0], first[id][1]) for id in ids])


def use_the_encoder(folder):
    from designer.encoder import choice
    from designer.encoder.models import BUILT_IN, EncoderChoice
    from swarmstudio.encoders import download

    folder.mkdir(parents=True, exist_ok=True)
    choice.built_in().folder.symlink_to(folder.resolve())
    download.fetch(choice.built_in())
    EncoderChoice(pk=1, name=BUILT_IN).save()


class Prose:
    """Made-up words, a few of them common and most of them rare, as Zipf's law has it."""

    def __init__(self):
        self._random = random.Random(1)
        self._words = ["".join(self._random.choices("bcdfghklmnprtvz", k=5)) for _ in range(100_000)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def words(self, count):
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=count))


def speed(user, options):
    from designer.documents import search
    from designer.documents.models import Passage
    from tests.designer.documents.library import add, collection_of, work

    prose, collection, began = Prose(), collection_of(user, {}), time.perf_counter()
    for number in range(options.passages // 1000):
        add(collection, f"{number}.txt", "\n\n".join(prose.words(160) for _ in range(1000)))
        work()
    print(f"{Passage.objects.count():,} passages were indexed in {time.perf_counter() - began:.0f} s")
    for length in (2, 10, 30):
        times = []
        for _ in range(100):
            query, began = prose.words(length), time.perf_counter()
            assert search.find(collection, query)
            times.append(1000 * (time.perf_counter() - began))
        print(f"a query of {length} words: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")


async def live(options):
    prose = Prose()
    pdfs = [pdf(*("\n".join(prose.words(14) for _ in range(40)) for _ in range(10))) for _ in range(options.pdfs)]
    async with rig() as studio:

        async def timed_run():
            began, run = time.perf_counter(), await studio.start(10, pace_ms=5)
            await studio.watch(run, as_a_page=True)
            await studio.finished(run, 10)
            return time.perf_counter() - began

        async def index():
            path = f"/collections/{(await studio.call('POST', '/collections', {'name': 'PDFs'}))['id']}"
            for number, data in enumerate(pdfs):
                form = aiohttp.FormData()
                form.add_field("file", data, filename=f"{number}.pdf")
                (await studio.http.post(f"/api/v1{path}/documents", data=form)).release()
            while (collection := await studio.call("GET", path))["indexing"]:  # noqa: ASYNC110
                await asyncio.sleep(0.5)
            assert (collection["documents"], collection["failed"]) == (len(pdfs), 0)

        alone = [await timed_run() for _ in range(3)]
        began, indexing, meanwhile = time.perf_counter(), asyncio.create_task(index()), []
        while not indexing.done():
            meanwhile.append(await timed_run())
        await indexing
    print(f"{len(pdfs)} PDFs of ten pages were indexed within {time.perf_counter() - began:.0f} s")
    for when, times in (("alone", alone), ("meanwhile", meanwhile)):
        print(f"a run {when}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s, of {len(times)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["recall", "speed", "live"])
    parser.add_argument("articles", nargs="*", type=Path)
    parser.add_argument("--encoders", type=Path, help="recall: use the built-in encoder too, and keep it here")
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--pdfs", type=int, default=200)
    parser.add_argument("--postgres", default="", metavar="URL", help="recall and speed: an empty database to use")
    options = parser.parse_args()
    if options.part == "live":
        asyncio.run(live(options))
        return
    sys.argv[1:] = ["--postgres", options.postgres]  # which the rig reads
    with empty_studio(None, 0):
        from django.contrib.auth.models import User
        from django.db import connection

        print(f"On {connection.display_name}")
        (recall if options.part == "recall" else speed)(User.objects.create_user("reader"), options)


if __name__ == "__main__":
    main()
