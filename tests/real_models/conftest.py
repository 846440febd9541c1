"""Real Ollama and llama.cpp servers on SmolLM2-135M-Instruct. scripts/test-real-models fetches what they need."""

import os
import re
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from swarmstudio.providers import ModelSetup
from tests.support.ports import free_port
from tests.support.programs import missing, program
from tests.support.waiting import wait_for

FOLDER = Path(os.environ.get("TEST_MODELS", Path(__file__).parents[2] / ".models"))
THREADS = os.environ.get("TEST_MODEL_THREADS", "1")
MODELFILE = '''FROM {weights}
TEMPLATE """{{{{- range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread {threads}
'''


@contextmanager
def serving(command, health, log, env=None):
    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(health, trust_env=False).is_success

    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as process:
        try:
            wait_for(answers, f"{command[0]} to start")
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    binary = program("Ollama", "ollama", also_in=[FOLDER / "ollama/bin"])
    if not (FOLDER / "smollm2/model.safetensors").exists():
        missing("SmolLM2 (scripts/test-real-models fetches it)")
    home, url = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    env = os.environ | {"HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(MODELFILE.format(weights=FOLDER / "smollm2", threads=THREADS))
    with serving([binary, "serve"], f"{url}/api/version", home / "log", env):
        # At 16 bits, a llama.cpp built for any CPU is several times slower.
        create = [binary, "create", "smollm2", "--quantize", "q8_0"]
        subprocess.run(create, cwd=home, env=env, check=True, capture_output=True)
        yield ModelSetup(connection="ollama", provider="ollama", url=url, model="smollm2")


@contextmanager
def llama_server(ollama, folder, *more):
    """Serves the GGUF file that Ollama made of the weights."""
    binary = program("llama.cpp", "llama-server", also_in=[FOLDER / "llama.cpp/bin"])
    shown = httpx.post(f"{ollama.url}/api/show", json={"model": ollama.model}, trust_env=False).json()
    weights = re.search(r"^FROM (.+)", shown["modelfile"], re.MULTILINE)[1]
    port = free_port()
    options = ["--jinja", "--ctx-size", "4096", "--parallel", "1", "--threads", THREADS, "--port", str(port)]
    root = f"http://127.0.0.1:{port}"
    with serving([binary, "--model", weights, *options, *more], f"{root}/health", folder / "log"):
        yield ModelSetup(connection="llamacpp", provider="openai", url=f"{root}/v1", model="smollm2")


@pytest.fixture(scope="session")
def llamacpp(ollama, tmp_path_factory):
    with llama_server(ollama, tmp_path_factory.mktemp("llama")) as setup:
        yield setup


@pytest.fixture
def llamacpp_with_tools(ollama, tmp_path):
    with llama_server(ollama, tmp_path, "--chat-template-file", Path(__file__).with_name("with_tools.jinja")) as setup:
        yield setup


@pytest.fixture(params=["ollama", "llamacpp"])
def real(request):
    return request.getfixturevalue(request.param)
