"""The one way to call a target or a scorer of the user's, wherever it runs."""

from dataclasses import replace
from typing import Any

from harness.errors import RatchetError
from harness.programs import processes
from harness.programs.program import Returned, Runnable
from harness.secrets import scrub_error
from harness.text import storable, storable_json, trim

# Of a traceback.
MOST_LINES = 100
LONGEST_LINE = 1000


async def call(runnable: Runnable, value: Any) -> Returned:
    """What comes back can be stored. Raise ProgramError if the program was never reached, or says that it is busy."""
    if runnable.program.is_url:
        from harness.programs import posting  # httpx is slow to import, and most commands never need it.

        returned = await posting.call(runnable, value)
    else:
        returned = await processes.call(runnable, value)
    # Secrets go before anything is cut, since half of one would not be recognised.
    crash = scrub_error(storable(returned.crash)).strip()
    lines = [trim(line, LONGEST_LINE) for line in crash.splitlines()[-MOST_LINES:]]
    returned = replace(returned, crash="\n".join(lines), printed=storable(returned.printed))
    try:
        return replace(returned, value=storable_json(returned.value, "What it returned"))
    except RatchetError as error:
        return replace(returned, value=None, crash=str(error))
