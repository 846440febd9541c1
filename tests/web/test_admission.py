import asyncio

from swarmstudio.web import admission


async def test_one_tokens_burst_enters_in_turn_and_another_token_passes_it(monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_SECONDS", 600)
    entered, working, waiting = [], asyncio.Event(), asyncio.Event()

    async def view(scope, receive, send):
        entered.append(scope["headers"][0][1])
        await working.wait()
        admission.make_way()
        await waiting.wait()

    application = admission.in_turn(view)
    tokens = [b"a"] * 10 + [b"b"]
    requests = [asyncio.create_task(application({"headers": [(b"authorization", t)]}, None, None)) for t in tokens]
    await asyncio.sleep(0)
    assert entered == [b"a"] * admission.AT_ONCE + [b"b"]
    working.set()
    async with asyncio.timeout(30):
        while len(entered) < len(tokens):  # noqa: ASYNC110
            await asyncio.sleep(0)
    waiting.set()
    await asyncio.gather(*requests)
