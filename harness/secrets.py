"""Encrypt secrets for the database, and keep them out of everything else."""

import base64
import json
import logging
import os
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from harness.errors import RatchetError
from harness.text import map_text

HIDDEN = "[secret]"
# A provider's key is never shorter, so a shorter one stands in for none.
SHORTEST = 8
SECRET_VARIABLE = re.compile(r"(_KEY|APIKEY|_TOKEN|_SECRET|PASSWORD)$")
# One word, such as "anything", "Helpdesk" or "EMPTY".
DUMMY = re.compile(r"[A-Za-z][a-z]{0,14}|[A-Z]{1,15}")
# Such as a port, a year or a PIN.
_SHORT_NUMBER = re.compile(r"[\d.]{1,7}")
# What people give a server that needs no key, such as "not-needed" or "sk-no-key-required".
_PLACEHOLDER = re.compile(
    r"((sk|no|not|none|api|key|needed|required|used|dummy|fake|local|lm|studio)([-_ ]|$))+", re.IGNORECASE
)
# In messages, marks and findings, the values under these keys are names or structure.
_NOT_TEXT = {
    "role",
    "type",
    "id",
    "tool_call_id",
    "name",
    "guard",
    "path",
    "session_id",
    "provider",
    "model_id",
}

# The install's own secrets, which are hidden for every agent.
_known: set[str] = set()
# The values of each vault that this process has opened. Only errors and logs, which know no agent, hide them all.
_opened: set[str] = set()


def _fernet() -> Fernet:
    key = salted_hmac("harness.secrets", "encryption", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def encrypt_bytes(data: bytes) -> bytes:
    return _fernet().encrypt(data)


def decrypt_bytes(token: bytes) -> bytes:
    try:
        return _fernet().decrypt(token)
    except InvalidToken:
        raise RatchetError(
            "A stored secret was encrypted with another secret key. "
            "Restore the data folder's secret_key file, or enter the secret again."
        ) from None


def encrypt(secret: str) -> str:
    return encrypt_bytes(secret.encode()).decode()


def decrypt(token: str) -> str:
    secret = decrypt_bytes(token.encode()).decode()
    remember(secret)
    return secret


def decrypt_vault_value(token: str) -> str:
    """Unlike `decrypt`, this leaves `scrub` as it was: the value is hidden for its own agent alone."""
    value = decrypt_bytes(token.encode()).decode()
    if not is_ordinary(value):
        _opened.add(value)
    return value


def is_ordinary(value: str) -> bool:
    """Whether the value turns up in text by chance, so that hiding it would damage that text and give it away."""
    return len(value) < 4 or any(kind.fullmatch(value) for kind in (DUMMY, _SHORT_NUMBER, _PLACEHOLDER))


def is_real_key(value: str) -> bool:
    return len(value) >= SHORTEST and not is_ordinary(value)


def remember(secret: str) -> None:
    """Have `scrub` hide this value for as long as the process lives."""
    if is_real_key(secret):
        _known.add(secret)


def forget(secret: str) -> None:
    _known.discard(secret)
    _opened.discard(secret)


@cache
def in_environment() -> dict[str, str]:
    found = {name: value.strip() for name, value in os.environ.items() if SECRET_VARIABLE.search(name)}
    return {name: value for name, value in found.items() if is_real_key(value)}


@cache
def spellings(secret: str) -> frozenset[str]:
    """As it is typed, and as it stands inside JSON."""
    return frozenset([secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]])


def _present(text: str, also: Collection[str]) -> list[str]:
    values = [*_known, *in_environment().values(), *also]
    return [spelling for value in values for spelling in spellings(value) if spelling in text]


def _any_of(values: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(values, key=len, reverse=True))))


def scrub(text: str, also: Collection[str] = ()) -> str:
    """Hide the install's secrets, and these. For an agent's text, give its `secret_values`."""
    present = _present(text, also)
    if not present:
        return text
    return _any_of(present).sub(HIDDEN, text)


def scrub_error(text: str) -> str:
    return scrub(text, list(_opened))


def unscrub(edited: str, original: str, also: Collection[str] = ()) -> str:
    """Put back what `scrub` hid in a text that a person has edited since."""
    present = _present(original, also)
    if not present or HIDDEN not in edited:
        return edited
    hidden = _any_of([HIDDEN, *present]).findall(original)
    if len(hidden) != edited.count(HIDDEN):
        raise RatchetError(
            f"“{HIDDEN}” stands for a secret that was pasted here. Keep each one, or remove them all."
        )
    restored, *parts = edited.split(HIDDEN)
    for secret, part in zip(hidden, parts, strict=True):
        restored += secret + part
    return restored


def scrub_all(value: Any, also: Collection[str] = ()) -> Any:
    """Scrub every string inside a JSON value."""
    return map_text(value, lambda text: scrub(text, also))


def in_free_text(value: Any, hide: Callable[[str], str]) -> Any:
    """Hide within messages, marks or findings, and leave their names and structure as they are."""
    return map_text(value, hide, skipping=_NOT_TEXT)


class ScrubbingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return scrub_error(super().format(record))
