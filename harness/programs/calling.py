"""The one way to call a target or a scorer of the user's, wherever it runs."""

from dataclasses import replace
from typing import Any

from harness.errors import RatchetError
from harness.programs import posting, processes
from harness.programs.program import Returned, Runnable
from harness.text import storable, storable_json

LONGEST_CRASH = 20_000


async def call(runnable: Runnable, value: Any) -> Returned:
    """What comes back can be stored. Raise ProgramError if the program was never reached, or says that it is busy."""
    if runnable.program.is_url:
        returned = await posting.call(runnable, value)
    else:
        returned = await processes.call(runnable, value)
    crash = returned.crash.strip()
    if len(crash) > LONGEST_CRASH:
        crash = "…\n" + crash[-LONGEST_CRASH:].partition("\n")[2]
    returned = replace(returned, crash=storable(crash), printed=storable(returned.printed))
    try:
        return replace(returned, value=storable_json(returned.value, "What it returned"))
    except RatchetError as error:
        return replace(returned, value=None, crash=str(error))
