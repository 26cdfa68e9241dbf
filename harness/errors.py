class RatchetError(Exception):
    """An expected failure. Its message is for the user, and says what to do next."""


class NeedsConfirmation(RatchetError):
    """The action is allowed once the user has read this message and agreed."""


def database_failed(error: Exception) -> str:
    cause = str(error).strip()
    return f"The database failed: {cause}. Check that it is up and its disk has room, then retry."
