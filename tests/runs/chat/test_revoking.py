from itertools import islice

import httpx

from runs.chat.actions import set_chat
from runs.guests.tokens import issue_guest_token
from tests.support.model_server import Gate, Say

KEEP_ALIVES = 60  # about half a minute of them


def test_an_open_stream_ends_when_its_guest_token_is_revoked(studio, owner, shop, model_server):
    url, gate = studio.url + set_chat(shop, owner, enabled=True).get_absolute_url(), Gate()
    headers = {"Authorization": f"Bearer {issue_guest_token(shop, owner, 'customer-7', {})[0]}"}
    model_server.script(Say("Once upon", pause=gate))
    httpx.post(url + "messages", json={"text": "A story."}, headers=headers, timeout=30).raise_for_status()
    with httpx.stream("GET", url + "conversation", headers=headers, timeout=30) as stream:
        lines = stream.iter_lines()
        assert "A story." in next(line for line in lines if line.startswith("data:"))
        shop.guest_tokens.all().delete()
        assert len(list(islice(lines, KEEP_ALIVES))) < KEEP_ALIVES
    gate.release()
    assert httpx.get(url + "conversation", headers=headers, timeout=30).status_code == 401
