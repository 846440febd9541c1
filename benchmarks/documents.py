"""Searching documents: how often the answer is found, how long a search takes, and what indexing costs a live run.

`recall` takes files of articles and questions in SQuAD's format, gzipped, such as XQuAD's. Each article becomes one
Markdown file. With several, the questions of each are also put to the first one's articles.

`speed` searches made-up passages, in a collection with spaces between its words and in one of Chinese characters.
"""

import argparse
import asyncio
import gzip
import json
import statistics
import sys
import time
from pathlib import Path

import aiohttp

from benchmarks.rig.in_process import empty_studio
from benchmarks.rig.prose import LANGUAGES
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
    choice.built_in().folder.unlink(missing_ok=True)
    choice.built_in().folder.symlink_to(folder.resolve())
    download.fetch(choice.built_in())
    EncoderChoice(pk=1, name=BUILT_IN).save()


def speed(user, options):
    from benchmarks.rig import passages
    from designer.documents import actions, jobs, search
    from designer.documents.models import Passage
    from designer.encoder.models import EncoderChoice
    from tests.designer.documents.library import add, work

    def time_searches(how, collection, prose):
        search.find(collection, prose.words(2))  # the first one loads the encoder and the vectors
        for length in (2, 10, 30):
            timed(f"{how}, {length} words", collection, [prose.words(length) for _ in range(options.searches)])
        ids = list(Passage.objects.filter(document__collection=collection).values_list("id", flat=True))
        sought = list(Passage.objects.filter(id__in=prose.random.sample(ids, options.searches)))
        results = timed(f"{how}, questions", collection, [prose.question(each.text) for each in sought])
        hits = sum(each in found for each, found in zip(sought, results, strict=True))
        print(f"{how}: {hits} of {len(sought)} questions found their passage")

    def timed(what, collection, queries):
        times, results, cpu = [], [], time.process_time()
        for query in queries:
            began = time.perf_counter()
            results.append(search.find(collection, query))
            times.append(1000 * (time.perf_counter() - began))
        cpu = 1000 * (time.process_time() - cpu) / len(queries)
        print(f"{what}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms, own CPU {cpu:.0f} ms")
        return results

    if options.encoders:
        use_the_encoder(options.encoders)
    collections = passages.collections(user, options.passages)
    EncoderChoice.objects.all().delete()
    for name, collection in collections.items():
        prose, size = LANGUAGES[name](seed=2), Passage.objects.filter(document__collection=collection).count()
        print(f"{name}, {size:,} passages")
        time_searches("  by words", collection, prose)
        text = "\n\n".join(prose.paragraph() for _ in range(300))
        began, cpu, document = time.perf_counter(), time.process_time(), add(collection, "more.txt", text)
        work()
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
        print(f"  {document.passages.count()} more were indexed in {seconds:.1f} s, own CPU {cpu:.1f} s")
        actions.delete_document(document, user)
        work()
    if options.encoders:
        use_the_encoder(options.encoders)
        jobs.fill_pgvector()
        for name, collection in collections.items():
            time_searches(f"{name}, with the encoder", collection, LANGUAGES[name](seed=2))


async def live(options):
    prose = LANGUAGES["English"]()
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
    parser.add_argument("--encoders", type=Path, help="use the built-in encoder too, and keep it here")
    parser.add_argument("--keep", type=Path, help="speed: the studio's folder, so that the passages are made once")
    parser.add_argument("--searches", type=int, default=50, help="speed: of each kind")
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--pdfs", type=int, default=200)
    parser.add_argument("--postgres", default="", metavar="URL", help="recall and speed: a database to fill")
    options = parser.parse_args()
    if options.part == "live":
        asyncio.run(live(options))
        return
    sys.argv[1:] = ["--postgres", options.postgres]  # which the rig reads
    with empty_studio(None, 0, options.keep):
        from django.contrib.auth.models import User
        from django.db import connection

        print(f"On {connection.display_name}")
        (recall if options.part == "recall" else speed)(User.objects.get_or_create(username="reader")[0], options)


if __name__ == "__main__":
    main()
