"""Spans a second that the studio takes, and how long a live run takes beside them. The target is 2,000.

Several programs send batches of 512 spans, as OpenTelemetry's exporters do, so most traces arrive in one request and
some in two. Every trace is a three-agent swarm with its messages. The live run makes ten handoffs, watched as a page.
"""

import argparse
import asyncio
import copy
import statistics
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from uuid import uuid4

import psutil
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks.rig.studio import Rig, rig
from runs.traces import otlp
from tests.runs.traces.spans import SWARMS, flatten, request

TARGET = 2000
BATCH = 512
PROGRAMS = 4
HANDOFFS = 10
PACE_MS = 1


def batches(count: int, service: str, samples: list[list[Span]]) -> tuple[list[bytes], int]:
    """And how many whole traces they hold."""

    def copies() -> Iterator[Span]:
        for sample in cycle(samples):
            trace_id = uuid4().bytes
            for span in map(copy.copy, sample):
                span.trace_id = trace_id
                yield span

    spans = copies()
    cut = [list(islice(spans, BATCH)) for _ in range(count)]
    return [request(some, service) for some in cut], sum(not span.parent_span_id for some in cut for span in some)


def recorded(folder: Path) -> list[Span]:
    bodies = (path.read_bytes() for path in sorted(folder.glob("*.binpb")))
    portions = (portion for body in bodies for portion in otlp.decode(body, otlp.PROTOBUF, False).portions)
    return [span for portion in portions for span in otlp.spans_in(portion.data)]


async def send(studio: Rig, bodies: list[bytes], begin: float, pause: float) -> None:
    for number, body in enumerate(bodies):
        await asyncio.sleep(begin + number * pause - time.monotonic())
        async with studio.http.post(
            "/v1/traces", data=body, headers={"Content-Type": "application/x-protobuf"}
        ) as sent:
            assert await sent.read() == b""


async def live_run(studio: Rig) -> float:
    began = time.monotonic()
    await studio.watch(run := await studio.start(HANDOFFS, PACE_MS), as_a_page=True)
    took = time.monotonic() - began
    await studio.finished(run, HANDOFFS)
    return took


def cpu_seconds(studio: Rig) -> tuple[float, float]:
    """Of the studio's own process, and of those that read for it."""
    readers = 0.0
    for child in psutil.Process(studio.studio.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            readers += sum(child.cpu_times()[:2])
    return studio.cpu_seconds(), readers


async def completed(studio: Rig) -> int:
    return int((await studio.call("GET", "/runs?source=trace&status=completed&limit=1"))["count"])


async def measure(rate: int, seconds: float, samples: list[list[Span]]) -> None:
    each = max(round(rate * seconds / BATCH / PROGRAMS), 1)
    programs = [batches(each, f"program-{number}", samples) for number in range(PROGRAMS)]
    spans, pause = each * PROGRAMS * BATCH, BATCH * PROGRAMS / rate
    warming = [batches(2, f"warming-{number}", samples) for number in range(PROGRAMS)]
    async with rig() as studio:
        await asyncio.gather(*(send(studio, bodies, 0, 0) for bodies, _ in warming))
        before = cpu_seconds(studio)
        alone = [await live_run(studio) for _ in range(5)]
        a_run = (cpu_seconds(studio)[0] - before[0]) / len(alone)

        began, before, size = time.monotonic(), cpu_seconds(studio), studio.stored_bytes()

        async def load() -> float:
            starts = [began + pause * number / PROGRAMS for number in range(PROGRAMS)]
            await asyncio.gather(
                *(send(studio, bodies, at, pause) for (bodies, _), at in zip(programs, starts, strict=True))
            )
            return time.monotonic() - began

        sending, beside = asyncio.create_task(load()), []
        while not sending.done():
            beside.append(await live_run(studio))
        took, after = sending.result(), cpu_seconds(studio)
        assert await completed(studio) == sum(traces for _, traces in programs + warming)
        own, readers = after[0] - before[0] - a_run * len(beside), after[1] - before[1]
        print(f"{spans:,} spans offered at {rate:,} a second were stored and read at {spans / took:,.0f} a second.")
        share = TARGET / spans
        print(f"CPU for {TARGET:,} spans: {own * share:.2f} s in the studio, {readers * share:.2f} s in its readers.")
        print(f"A live run alone: median {statistics.median(alone):.2f} s.")
        print(f"Beside them: median {statistics.median(beside):.2f} s, slowest {max(beside):.2f} s of {len(beside)}.")
        sent = sum(len(body) for bodies, _ in programs for body in bodies)
        print(f"A span: {sent / spans:,.0f} bytes sent, {(studio.stored_bytes() - size) / spans:,.0f} stored.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=TARGET, help="spans a second to offer")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument(
        "folders", nargs="*", type=Path, help="each with one trace's requests, as *.binpb, to send instead"
    )
    options = parser.parse_args()
    traces = [recorded(folder) for folder in options.folders] or [flatten(swarm()) for swarm in SWARMS]
    asyncio.run(measure(options.rate, options.seconds, traces))
