import gc
import weakref
from itertools import count

import pytest

from harness import gc_tuning


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.mark.parametrize(("outlives", "freed_by"), [(0, 1), (1, 10), (10, 1000)])
def test_garbage_is_freed_after_pages_however_old_it_is(monkeypatch, outlives, freed_by):
    monkeypatch.setattr(gc_tuning, "_pages", count(1))
    gc.disable()
    try:
        cycle = Cycle()
        alive = weakref.ref(cycle)
        for _ in range(outlives):
            gc_tuning.after_a_page()
        del cycle
        assert alive()
        for _ in range(outlives, freed_by):
            gc_tuning.after_a_page()
        assert alive() is None
    finally:
        gc.enable()
