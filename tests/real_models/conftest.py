"""Two models, each on both servers: Granite makes native tool calls, and SmolLM2 takes no tools."""

import re

import httpx
import pytest

from swarmstudio.providers import ModelSetup
from tests.real_models.servers import llama_server, ollama_server, weights


@pytest.fixture(scope="session", params=["llamacpp", "ollama"])
def granite(request, tmp_path_factory):
    folder, gguf = tmp_path_factory.mktemp(request.param), weights("granite.gguf")
    if request.param == "ollama":
        with ollama_server(folder, "granite", gguf, "granite.gotmpl") as url:
            yield ModelSetup(connection="ollama", provider="ollama", url=url, model="granite")
    else:
        with llama_server(folder, gguf) as url:
            yield ModelSetup(connection="llamacpp", provider="openai", url=url, model="granite")


@pytest.fixture(scope="module", params=["llamacpp", "ollama"])
def smollm2(request, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("ollama"), weights("smollm2/model.safetensors").parent
    # At 16 bits, a llama.cpp built for any CPU is several times slower.
    with ollama_server(folder, "smollm2", source, "smollm2.gotmpl", "--quantize", "q8_0") as url:
        if request.param == "ollama":
            yield ModelSetup(connection="ollama", provider="ollama", url=url, model="smollm2")
            return
        shown = httpx.post(f"{url}/api/show", json={"model": "smollm2"}, trust_env=False).json()
    gguf = re.search(r"^FROM (.+)", shown["modelfile"], re.MULTILINE)[1]  # which Ollama made of the weights
    with llama_server(tmp_path_factory.mktemp("llamacpp"), gguf) as url:
        yield ModelSetup(connection="llamacpp", provider="openai", url=url, model="smollm2")
