"""Encrypt secrets for the database, and keep them out of everything else."""

import base64
import logging
import os
import re
from collections.abc import Collection
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from harness.errors import RatchetError

HIDDEN = "[secret]"
# Hiding a shorter value would mangle ordinary words.
SHORTEST = 8
SECRET_VARIABLE = re.compile(r"(_KEY|APIKEY|_TOKEN|_SECRET|PASSWORD)$")
# What people give a local server that needs no key, such as "anything".
DUMMY = re.compile(r"[A-Za-z]{1,15}")

_known: set[str] = set()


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


def remember(secret: str) -> None:
    """Have `scrub` hide this value for as long as the process lives."""
    if len(secret) >= SHORTEST:
        _known.add(secret)


def forget(secret: str) -> None:
    _known.discard(secret)


@cache
def in_environment() -> dict[str, str]:
    found = {name: value.strip() for name, value in os.environ.items() if SECRET_VARIABLE.search(name)}
    return {name: value for name, value in found.items() if _is_worth_hiding(value)}


def _is_worth_hiding(value: str) -> bool:
    return len(value) >= SHORTEST and not DUMMY.fullmatch(value)


def scrub(text: str, also: Collection[str] = ()) -> str:
    for secret in sorted([*_known, *in_environment().values(), *also], key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text


def unscrub(edited: str, original: str) -> str:
    """Put back what `scrub` hid in a text that a person has edited since."""
    if scrub(original) == original or HIDDEN not in edited:
        return edited
    values = sorted([HIDDEN, *_known, *in_environment().values()], key=len, reverse=True)
    hidden = re.findall("|".join(map(re.escape, values)), original)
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
    if isinstance(value, str):
        return scrub(value, also)
    if isinstance(value, list):
        return [scrub_all(item, also) for item in value]
    if isinstance(value, dict):
        return {key: scrub_all(item, also) for key, item in value.items()}
    return value


class ScrubbingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return scrub(super().format(record))
