import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


class RatchetError(Exception):
    """An expected failure. Its message is for the user, and says what to do next."""

    def __str__(self) -> str:
        # It may quote a lone surrogate from a file, which no page or database takes.
        return super().__str__().encode(errors="replace").decode()


class NeedsAnswer(RatchetError):
    """The action can go on once the user has answered. In the browser, `page` asks, and posts the form again."""

    page = "confirm.html"


class NeedsConfirmation(NeedsAnswer):
    """The action is allowed once the user has read this message and agreed."""


def hit_a_bug(error: Exception | None = None) -> str:
    """With the kind of error, if it is given, but never its text."""
    kind = "" if error is None else f" ({type(error).__name__})"
    return f"Ratchet hit a bug{kind}. The server's log has the details."


def database_failed(error: Exception) -> str:
    cause = str(error).strip()
    return f"The database failed: {cause}. Check that it is up and its disk has room, then retry."


@contextmanager
def logged_alone(doing: str) -> Iterator[None]:
    """For one item of a loop that serves every agent: its failure is logged, and the loop goes on."""
    try:
        yield
    except Exception as error:
        logger.error("%s failed: %r", doing, error)
