"""Choose between the server's answer, the cache and the fallback file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Union

from ratchet_client.cache import Cache
from ratchet_client.fetcher import Fetch, has_prompt
from ratchet_client.logs import ThrottledLog
from ratchet_client.prompt import Prompt, from_served
from ratchet_client.transport import Response

FilePath = Union[str, "os.PathLike[str]"]


class PromptUnavailable(Exception):
    """Ratchet gave no prompt, none is cached, and there is no fallback file to read."""


class PromptSource:
    def __init__(self, cache: Cache, log: ThrottledLog) -> None:
        self.cache = cache
        self.log = log
        self.checked_fallbacks: set[FilePath] = set()

    def choose(self, fetch: Fetch, response: Response, fallback: FilePath | None) -> Prompt:
        if has_prompt(response):
            self._check(fallback)
            return from_served(fetch.agent, fetch.conversation, "server", response.body)
        served = self.cache.last_seen(fetch.agent, fetch.conversation)
        if served:
            prompt = from_served(fetch.agent, fetch.conversation, "cache", served)
        else:
            text = _read_or_raise(fallback, f"There is no prompt for {fetch.agent}. {response.problem}")
            prompt = Prompt(fetch.agent, fetch.conversation, "fallback", None, text)
        self.cache.mark_unassigned(fetch.agent, fetch.conversation)
        template = "The prompt for %s comes from the %s. %s"
        self.log.warn(template, fetch.agent, prompt.source, response.problem, kind=response.status)
        return prompt

    def _check(self, fallback: FilePath | None) -> None:
        """Once for each file, so that a wrong path is known before the outage that needs it."""
        if fallback is None or fallback in self.checked_fallbacks:
            return
        self.checked_fallbacks.add(fallback)
        try:
            _read_or_raise(fallback, "An outage could leave this app without a prompt.")
        except PromptUnavailable as error:
            self.log.warn("%s", error, kind=fallback)


def _read_or_raise(fallback: FilePath | None, context: str) -> str:
    if fallback is None:
        raise PromptUnavailable(f"{context} Pass fallback=FILE to have a prompt whatever happens.")
    try:
        # The server strips a prompt too.
        return Path(fallback).read_text(encoding="utf-8-sig").strip()
    except (OSError, ValueError) as error:
        raise PromptUnavailable(f"{context} The fallback must be the path of a UTF-8 file: {error}") from None
