import asyncio
import subprocess
import sys
from io import StringIO

import pytest
from django.core.management import call_command

from designer.connections.actions import set_cap
from designer.connections.models import Connection
from designer.encoder import actions, choice
from runs import spend
from swarmstudio import bounded
from swarmstudio.encoders import EncoderError, download
from swarmstudio.jobs.models import Job
from swarmstudio.text import estimate_tokens


@pytest.fixture
def admin(client, staff, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    client.force_login(staff)
    return client


def test_an_admin_chooses_an_embedding_model_once_it_has_answered(admin, embedding_server):
    name = embedding_server.connect(chosen=False)
    embedding_server.answer = (404, {"error": {"message": "no such model"}})
    assert "no such model" in admin.post("/models/encoder/choose/", {"encoder": name}, follow=True).text
    assert choice.current() is None

    embedding_server.answer = None
    assert (
        f"The studio uses <b>{name}</b>" in admin.post("/models/encoder/choose/", {"encoder": name}, follow=True).text
    )
    assert choice.current() == embedding_server.encoder()

    Connection.objects.all().delete()
    assert choice.current() is None
    assert "its connection is not set up" in admin.get("/models/").text


def test_the_built_in_one_cannot_be_chosen_before_it_is_fetched(admin):
    page = admin.post("/models/encoder/choose/", {"encoder": "built-in"}, follow=True).text
    assert "Fetch the built-in encoder first." in page
    with pytest.raises(EncoderError, match="swarmstudio fetch-encoder"):
        asyncio.run(choice.built_in().encode(["hello"]))


def test_the_button_asks_for_one_download_and_the_page_says_why_it_failed(admin, staff, monkeypatch):
    def offline(encoder):
        raise EncoderError("There is no network.")

    monkeypatch.setattr(download, "fetch", offline)
    for _ in range(2):
        assert "is downloading" in admin.post("/models/encoder/fetch/", follow=True).text
    assert Job.objects.filter(kind=actions.FETCH_JOB).count() == 1
    actions.finish_fetch(staff.id)
    card = admin.get("/models/encoder/").text
    assert "There is no network." in card
    assert "Fetch the built-in encoder" in card
    assert choice.current() is None


def test_an_encoder_chosen_during_the_download_stays(admin, staff, embedding_server, monkeypatch):
    name = embedding_server.connect(chosen=False)
    monkeypatch.setattr(download, "fetch", lambda _: actions.choose(staff, name))
    actions.start_fetch(staff)
    actions.finish_fetch(staff.id)
    assert choice.stored().name == name


@pytest.mark.slow
def test_no_numerical_library_loads_before_a_text_is_encoded():
    code = (
        "import sys, django; django.setup(); import swarmstudio.urls, designer.encoder.jobs, runs.worker.host;"
        "print(sorted({'numpy', 'ctranslate2', 'huggingface_hub'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.real_model
def test_the_command_fetches_an_encoder_that_matches_meaning_across_languages(admin):
    call_command("fetch-encoder", stdout=StringIO())
    encoder = choice.current()
    texts = ["I lost my credit card", "我的信用卡丢了", "How do I cook rice?", "", "long " * 10_000]
    english, chinese, other, *_ = asyncio.run(encoder.encode(texts))
    assert english @ chinese > 0.8 > 0.3 > english @ other

    (encoder.files / "model.bin").write_bytes(b"damaged")
    assert not encoder.works()
    call_command("fetch-encoder", stdout=StringIO())
    assert encoder.works()


def test_embedding_calls_are_charged_to_their_user_and_stop_at_the_cap(transactional_db, owner, embedding_server):
    embedding_server.connect()
    Connection.objects.get().prices.create(input=1000, output=0)
    set_cap(owner, 0.05)
    encoder, text = choice.current(), "word " * 100

    async def encode():
        bounded.work_for(owner.id)
        await encoder.encode([text])

    asyncio.run(encode())
    assert spend.this_month(owner.id) == pytest.approx(estimate_tokens(text.strip()) / 1000)
    with pytest.raises(EncoderError, match="monthly cap"):
        asyncio.run(encode())
    assert len(embedding_server.texts) == 1
