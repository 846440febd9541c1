"""A channel layer may drop, repeat and delay; the test plays its part."""

import asyncio
import json
import random

import pytest

from runs.live.feed import Feed
from runs.live.frames import EventFrames
from runs.live.news import News, Piece
from runs.live.viewer import Viewer
from runs.store import log
from tests.runs.teams import ring, ring_model


async def frames_for(run, lines, all_news, monkeypatch):
    """What a viewer is sent, while the log grows in step with the news."""
    frames, stored = [], [1]

    async def send(frame):
        frames.append(json.loads(frame))

    monkeypatch.setattr(
        "runs.live.feed._read", lambda _, after, history: (lines[after : stored[0]], stored[0] == len(lines))
    )
    feed = Feed(run, Viewer(), EventFrames(0), send)
    delivery = asyncio.create_task(feed.deliver())
    while not frames:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    for news in all_news:
        stored[0] = max(stored[0], news.seq)
        feed.hear(news)
        await asyncio.sleep(0)
    await asyncio.wait_for(delivery, 30)
    return frames


def test_each_event_comes_once_and_in_order_whatever_the_layer_does(owner, run_now, model_server, monkeypatch):
    model_server.answer(ring_model())
    run = run_now(owner, ring(), "x for 8 laps", model=model_server.connect())
    lines = log.lines(run.id)
    batches = [News("", min(at + 3, len(lines)), lines[at : at + 3]) for at in range(1, len(lines), 3)]

    for seed in range(30):
        dice = random.Random(seed)
        heard = [news for news in batches for _ in range(dice.choice([0, 1, 1, 2]))]
        heard.sort(key=lambda news: news.seq + dice.uniform(0, 8))
        frames = asyncio.run(frames_for(run.id, lines, [*heard, News("", len(lines), ended=True)], monkeypatch))

        assert [event for frame in frames for event in frame["events"]] == [json.loads(line) for line in lines]


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ([(0, "One "), (4, "two")], "One two"),
        ([(0, "One "), (0, "One two"), (4, "two")], "One two"),
        ([(4, "two "), (0, "One two "), (8, "three")], "One two three"),
        ([(0, "One "), (8, "three")], "One "),
    ],
)
def test_streamed_text_is_never_doubled_or_torn(monkeypatch, pieces, text):
    news = [News("", 1, pieces=[Piece(1, 1, "text", *piece)]) for piece in pieces]

    frames = asyncio.run(frames_for(None, ["{}", "{}"], [*news, News("", 2, ["{}"], ended=True)], monkeypatch))

    assert "".join(piece["text"] for frame in frames for piece in frame["stream"]) == text


def test_a_long_log_comes_in_frames_that_clients_accept():
    lines = [json.dumps({"text": "字" * 50_000}, ensure_ascii=False)] * 20

    frames = asyncio.run(EventFrames(0).make(20, lines, []))

    assert max(len(frame.encode()) for frame in frames) < 2**20
    assert sum(len(json.loads(frame)["events"]) for frame in frames) == json.loads(frames[-1])["seq"] == 20
