"""Keep the garbage collector off the busy paths."""

import gc
from itertools import count

_pages = count(1)


def settle() -> None:
    """Call after loading things that live for ever. They are never looked at again, and the rest less often."""
    gc.freeze()
    gc.set_threshold(20_000)


def after_a_page(**signal: object) -> None:
    """Collect what it left, which would otherwise add up to one long pause in a later page.

    That keeps the collector from ever starting by itself, so the older generations get their turns here too.
    """
    number = next(_pages)
    if number % 1000 == 0:
        gc.collect(2)
    elif number % 10 == 0:
        gc.collect(1)
    else:
        gc.collect(0)
