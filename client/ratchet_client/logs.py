"""Log each kind of problem once a minute, however often it happens."""

from __future__ import annotations

import logging
import time

QUIET_SECONDS = 60

logger = logging.getLogger("ratchet_client")


class ThrottledLog:
    def __init__(self) -> None:
        self.quiet_until: dict[tuple[str, object], float] = {}

    def warn(self, template: str, *arguments: object, kind: object = None) -> None:
        """`kind` tells apart problems that share a template. It must have few possible values."""
        now = time.monotonic()
        if now >= self.quiet_until.get((template, kind), now):
            self.quiet_until[template, kind] = now + QUIET_SECONDS
            logger.warning(template, *arguments)
