"""Keep secrets out of exports."""

import base64
import json
from contextlib import suppress
from typing import Any

from agents.models import Agent, Version
from harness import secrets, yamls
from harness.archives import Tree
from harness.errors import RatchetError
from harness.llm.models import Provider


class Leak(RatchetError):
    pass


class Secrets:
    """The agent's vault and this install's provider keys."""

    def __init__(self, agent: Agent) -> None:
        stored = Provider.objects.exclude(encrypted_key="")
        keys = {f"the key of {provider.name}": secrets.decrypt(provider.encrypted_key) for provider in stored}
        keys |= secrets.in_environment()
        keys = {name: key for name, key in keys.items() if len(key) >= secrets.SHORTEST}
        vault = {f"the vault value {name}": value for name, value in agent.open_vault().items()}
        self.named = keys | vault

    def found_in(self, data: bytes) -> str | None:
        for name, value in self.named.items():
            spellings = (value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
            if any(spelling.encode() in data for spelling in spellings) or value.encode("utf-16-le") in data:
                return name
        return None

    def refuse_in(self, tree: Tree, whose: str = "") -> None:
        if not self.named:
            return
        for path, data in tree.items():
            searched = b"\n".join([path.encode(), data, _unfolded(path, data)])
            name = self.found_in(searched)
            if name:
                raise Leak(f"{self.hidden(path)}{whose} contains {name}, so it cannot be exported.")

    def hidden(self, value: Any) -> Any:
        return secrets.scrub_all(value, list(self.named.values()))


def tree_of(version: Version) -> Tree:
    text = {path: text.encode() for path, text in version.files.items()}
    return text | {path: base64.b64decode(blob) for path, blob in version.blobs.items()}


def _unfolded(path: str, data: bytes) -> bytes:
    """YAML may wrap or escape a value, so that it no longer shows in the file's bytes."""
    with suppress(RatchetError, TypeError):
        if path.endswith(".yaml"):
            return json.dumps(yamls.load(data.decode(errors="replace"), path)).encode()
    return b""
