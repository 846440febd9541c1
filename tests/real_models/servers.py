"""Real Ollama and llama.cpp servers, on the models that scripts/test-real-models fetches."""

import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.ports import free_port
from tests.support.programs import missing, program
from tests.support.waiting import wait_for

FOLDER = Path(os.environ.get("TEST_MODELS", Path(__file__).parents[2] / ".models"))
THREADS = os.environ.get("TEST_MODEL_THREADS", "1")
CONTEXT = "8192"


def weights(name):
    return FOLDER / name if (FOLDER / name).exists() else missing(f"{name} (scripts/test-real-models fetches it)")


@contextmanager
def serving(command, health, log, env):
    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(health, trust_env=False).is_success

    # Otherwise the matrix library takes every core, whatever the server is told.
    env = os.environ | {"OMP_NUM_THREADS": THREADS, "MKL_NUM_THREADS": THREADS} | env
    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as process:
        try:
            wait_for(answers, f"{command[0]} to start")
            yield
        finally:
            process.terminate()


@contextmanager
def ollama_server(home, name, source, template, *options):
    """Gives the address of a server that has one model. The template is a file in this folder."""
    binary = program("Ollama", "ollama", also_in=[FOLDER / "ollama/bin"])
    url = f"http://127.0.0.1:{free_port()}"
    env = {"HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": CONTEXT}
    text = Path(__file__).with_name(template).read_text()
    (home / "Modelfile").write_text(f'FROM {source}\nTEMPLATE """{text}"""\nPARAMETER num_thread {THREADS}\n')
    with serving([binary, "serve"], f"{url}/api/version", home / "log", env):
        create = [binary, "create", name, *options]
        subprocess.run(create, cwd=home, env=os.environ | env, check=True, capture_output=True)
        yield url


@contextmanager
def llama_server(folder, gguf):
    """Gives the address of its OpenAI-compatible API."""
    binary = program("llama.cpp", "llama-server", also_in=[FOLDER / "llama.cpp/bin"])
    port = free_port()
    options = ["--jinja", "--ctx-size", CONTEXT, "--parallel", "1", "--threads", THREADS, "--port", str(port)]
    # A build for any CPU converts 16-bit numbers one at a time.
    options += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    with serving([binary, "--model", gguf, *options], f"http://127.0.0.1:{port}/health", folder / "log", {}):
        yield f"http://127.0.0.1:{port}/v1"
