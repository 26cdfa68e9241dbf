"""Keep secrets out of exports."""

import base64
import json
import re
from contextlib import suppress
from copy import copy
from typing import Any

from agents import example_bank
from agents.example_bank import BANK
from agents.files import CONFIG, EXAMPLES, SKILL_FILE, Files
from agents.models import Agent, Version
from harness import secrets, yamls
from harness.archives import Tree
from harness.errors import RatchetError
from harness.llm.models import Provider

_SKILL_NAME = re.compile(r"(\A---\s*\nname:.*\n(?:description:)?)")
_PLACEHOLDER = re.compile(r"(\{\{[A-Z_]+\}\})")
_NUMBERS = ("max_tokens", "max_turns", "temperature")
_OWN_NAMES = {"system_prompt", "AGENTS_MD", "SKILL_METADATA", *_NUMBERS}
_COMMENT = re.compile(r"((?:^|\s)#)(.*)")


class Leak(RatchetError):
    pass


class Secrets:
    """The agent's vault and this install's provider keys, but for values that are too ordinary to hide."""

    def __init__(self, agent: Agent) -> None:
        stored = Provider.objects.exclude(encrypted_key="")
        keys = {f"the key of {provider.name}": secrets.decrypt(provider.encrypted_key) for provider in stored}
        keys |= secrets.in_environment()
        keys = {name: key for name, key in keys.items() if secrets.is_real_key(key)}
        vault = {f"the vault value {name}": value for name, value in agent.open_vault().items()}
        self.named = keys | {name: value for name, value in vault.items() if not secrets.is_ordinary(value)}

    def found_in(self, data: bytes) -> str | None:
        for name, value in self.named.items():
            spellings = secrets.spellings(value)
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

    def refuse_in_version(self, version: Version) -> None:
        """A value that is only one of the version's own names, such as a skill's, is no leak."""
        searched = copy(self)
        shown = self.hidden_files(version.files)
        if shown == version.files:
            names = _OWN_NAMES | {part for path in version.files for part in path.split("/")}
            searched.named = {name: value for name, value in self.named.items() if value not in names}
        searched.refuse_in(tree_of(version), f" of {version}")

    def hidden(self, value: Any) -> Any:
        """Text, or the free text of messages, marks or findings."""
        return secrets.in_free_text(value, self._hidden_text)

    def _hidden_text(self, text: str) -> str:
        """It never grows longer, so whatever was within a limit can be imported again."""
        short = [value for value in self.named.values() if len(value) < len(secrets.HIDDEN)]
        text = secrets.scrub(text, [value for value in self.named.values() if value not in short])
        for value in short:
            for spelling in secrets.spellings(value):
                text = text.replace(spelling, "*" * len(value))
        return text

    def hidden_files(self, files: Files) -> Files:
        return {path: self._hidden_file(path, text) for path, text in files.items()}

    def _hidden_file(self, path: str, text: str) -> str:
        if path in (CONFIG, EXAMPLES):
            return self._hidden_yaml(path, text)
        if path == BANK:
            return self._hidden_bank(text)
        if SKILL_FILE.fullmatch(path):
            return self._hidden_around(_SKILL_NAME, text)
        return self._hidden_text(text)

    def _hidden_bank(self, text: str) -> str:
        items = [example.to_json() for example in example_bank.examples({BANK: text})]
        shown = self._hidden_value(items)
        if shown == items:
            return text
        return "".join(example_bank.Example(**item).to_line() for item in shown)

    def _hidden_yaml(self, path: str, text: str) -> str:
        """Only values and comments are text. The layout stays, unless a value changes."""
        value = yamls.load(text, path, yamls.TextLoader if path == EXAMPLES else yamls.Loader)
        shown = self._hidden_value(value)
        if shown != value:
            return yamls.dump(shown)
        return _COMMENT.sub(lambda comment: comment[1] + self._hidden_text(comment[2]), text)

    def _hidden_value(self, value: Any, key: object = "") -> Any:
        if isinstance(value, dict):
            return {name: self._hidden_value(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._hidden_value(item) for item in value]
        if key in _NUMBERS or not isinstance(value, str | int | float):
            return value
        shown = self._hidden_around(_PLACEHOLDER, str(value))
        return value if shown == str(value) else shown

    def _hidden_around(self, structure: re.Pattern[str], text: str) -> str:
        parts = structure.split(text)
        parts[::2] = map(self._hidden_text, parts[::2])
        return "".join(parts)


def tree_of(version: Version) -> Tree:
    text = {path: text.encode() for path, text in version.files.items()}
    return text | {path: base64.b64decode(blob) for path, blob in version.blobs.items()}


def _unfolded(path: str, data: bytes) -> bytes:
    """YAML may wrap or escape a value, so that it no longer shows in the file's bytes."""
    with suppress(RatchetError, TypeError):
        if path.endswith(".yaml"):
            return json.dumps(yamls.load(data.decode(errors="replace"), path)).encode()
    return b""
