"""Keep the garbage collector off the busy paths."""

import gc


def settle() -> None:
    """Call after loading things that live for ever. They are never looked at again, and the rest less often."""
    gc.freeze()
    gc.set_threshold(20_000)
