"""Fetching the built-in encoder's weights, and storing them in CTranslate2's format.

CTranslate2's own converter needs PyTorch, which is many times the size of the model.
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from swarmstudio.encoders import built_in
from swarmstudio.encoders.built_in import BuiltInEncoder
from swarmstudio.encoders.encoder import EncoderError
from swarmstudio.text import shorten

_FILES = ("config.json", built_in.PIECES_FILE, "model.safetensors")


def fetch(encoder: BuiltInEncoder) -> None:
    """Does nothing if working files are there. They appear whole or not at all. Raises EncoderError."""
    if not built_in.is_installed():
        raise EncoderError(built_in.NOT_INSTALLED)
    try:
        encoder.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(encoder.folder / "fetch.lock"):
            if not encoder.works():
                _replace(encoder)
    except Exception as error:  # the hub's client raises those of several libraries
        cause = shorten(" ".join(str(error).split()), 300) or type(error).__name__
        raise EncoderError(f"The encoder could not be fetched: {cause}") from error


def _replace(encoder: BuiltInEncoder) -> None:
    from huggingface_hub import hf_hub_download

    # It is kept after a failure, so that the next try carries on from there.
    downloads = encoder.folder / "download"
    for name in _FILES:
        hf_hub_download(built_in.MODEL, name, revision=built_in.REVISION, local_dir=downloads, token=False)
    converted = Path(tempfile.mkdtemp(dir=downloads))
    _convert(downloads, converted)
    shutil.rmtree(encoder.files, ignore_errors=True)
    converted.rename(encoder.files)
    shutil.rmtree(downloads)


def _convert(source: Path, target: Path) -> None:
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    config, weights = json.loads((source / "config.json").read_bytes()), load_file(source / "model.safetensors")
    bert = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=specs.EmbeddingsMerge.ADD,
    )
    _fill(bert, weights)
    model = specs.TransformerEncoderModelSpec(bert)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.register_vocabulary([str(number) for number in range(config["vocab_size"])])  # it is only ever given ids
    model.validate()
    model.optimize(quantization="int8")
    model.save(str(target))
    shutil.copy(source / built_in.PIECES_FILE, target)


def _fill(bert: Any, weights: dict[str, Any]) -> None:
    import numpy as np

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    def linear(part: Any, *names: str) -> None:
        part.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        part.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    bert.scale_embeddings = False
    bert.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    bert.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    bert.position_encodings.encodings = weights["embeddings.position_embeddings.weight"]
    norm(bert.layernorm_embedding, "embeddings")
    for number, layer in enumerate(bert.layer):
        at, attention = f"encoder.layer.{number}", layer.self_attention
        linear(attention.linear[0], *(f"{at}.attention.self.{name}" for name in ("query", "key", "value")))
        linear(attention.linear[1], f"{at}.attention.output.dense")
        norm(attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")
