import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.aliases import ALIASES

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("old", [old for old in ALIASES if "." not in old.partition(":")[2]])
def test_an_old_path_gives_the_very_same_object(old):
    assert pkgutil.resolve_name(old) is pkgutil.resolve_name(ALIASES[old])


def test_no_file_stands_at_an_old_path():
    assert not [old for old in ALIASES if (ROOT / f"{old.replace('.', '/')}.py").exists()]


def test_a_star_import_brings_the_old_names_and_the_new():
    scope = {}
    exec("from benchmarks.evaluator.hand import *", scope)
    assert scope["Hand"] is scope["Dispatcher"]


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ImportError, match="Foot"):
        from benchmarks.evaluator.hand import Foot  # noqa: F401


@pytest.mark.parametrize(
    "line",
    [
        "from benchmarks import splits",
        "import agents.live.dimensions; agents.live.dimensions.default_dimensions()",
        "from harness.shapes import checked",
    ],
)
def test_an_old_path_may_be_a_programs_first_import_without_django(line):
    subprocess.run([sys.executable, "-c", line], cwd=ROOT, check=True)


def test_threads_that_import_an_old_path_at_once_all_get_it():
    program = """
import threading, time
from concurrent.futures import ThreadPoolExecutor
from harness import aliases

real_import = aliases.import_module
aliases.import_module = lambda name: time.sleep(0.2) or real_import(name)
together = threading.Barrier(4)

def load(_):
    together.wait()
    from harness.collector import settle
    return settle

assert len(set(ThreadPoolExecutor(4).map(load, range(4)))) == 1
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
