"""Embeddings from a small ONNX model in this process. It needs no torch."""

import asyncio
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from harness.llm.calls import Embedded, ModelError, Request
from harness.llm.endpoints import Endpoint
from harness.secrets import scrub_error
from harness.text import trim

WEIGHTS = "onnx/model.onnx"
TOKENIZER = "tokenizer.json"
# The length that sentence models such as MiniLM are meant for.
MOST_TOKENS = 256
_loading = threading.Lock()


class Onnx:
    def serves(self, endpoint: Endpoint) -> bool:
        return endpoint.is_local

    async def prepare(self, endpoint: Endpoint, request: Request) -> None:
        await asyncio.to_thread(_loaded, endpoint.local_id)

    async def embed(self, endpoint: Endpoint, texts: list[str], seconds: float) -> Embedded:
        vectors = await asyncio.to_thread(_loaded(endpoint.local_id).embed, texts)
        return Embedded(vectors, cost=0.0)


class SentenceModel:
    def __init__(self, source: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self.tokenizer = Tokenizer.from_file(_fetch(source, TOKENIZER))
        self.tokenizer.enable_truncation(MOST_TOKENS)
        self.tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        # Its idle threads would otherwise take the cores from an embedded chat model.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(
            _fetch(source, WEIGHTS), options, ["CPUExecutionProvider"]
        )

    def embed(self, texts: list[str]) -> list[list[float]]:
        """The mean of each text's token vectors."""
        encoded = self.tokenizer.encode_batch(texts)
        ids = np.array([text.ids for text in encoded], np.int64)
        mask = np.array([text.attention_mask for text in encoded], np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        by_token = self.session.run(
            None, {slot.name: known[slot.name] for slot in self.session.get_inputs()}
        )[0]
        means = (by_token * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
        return list(means.tolist())


def _loaded(source: str) -> SentenceModel:
    with _loading:
        return _load(source)


@cache
def _load(source: str) -> SentenceModel:
    try:
        model = SentenceModel(source)
        model.embed(["Does it work?"])
    except Exception as error:
        cause = trim(scrub_error(str(error)).partition("\n")[0], 200)
        raise ModelError(
            f"Could not load the embedder local/{source}. It must be a folder, or a model on huggingface.co, "
            f"that has {WEIGHTS} and {TOKENIZER}. The cause: {cause}",
            "setup",
        ) from None
    return model


def _fetch(source: str, name: str) -> str:
    """A copy that is here already needs no network."""
    from huggingface_hub import hf_hub_download

    folder = Path(source).expanduser()
    if folder.is_dir() or source.startswith(("/", ".", "~")):
        return str(folder / name)
    with suppress(OSError):
        return str(hf_hub_download(source, name, local_files_only=True))
    return str(hf_hub_download(source, name))
