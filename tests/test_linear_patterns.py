"""Every pattern in the source takes time in proportion to the text that it meets."""

import ast
import re
import sys
from collections import defaultdict
from functools import cache
from importlib import import_module
from itertools import pairwise

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.proposals.guards.patterns.syntax import Phrase
from tests.releases.interface import modules
from tests.steps import Engine

METHODS = {"match", "fullmatch", "search", "sub", "subn", "split", "findall", "finditer"}
FLAGS = re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE
PATTERN_TYPES = (re.Pattern, type(regex.compile("")))


def way(method):
    return method if method in ("match", "fullmatch") else "search"


def held_in(value, depth=0):
    if isinstance(value, PATTERN_TYPES):
        yield value
    elif isinstance(value, Phrase):
        yield value.compiled
    elif depth < 3 and isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from held_in(item, depth + 1)
    elif depth < 3 and type(value).__module__.startswith(("agents", "benchmarks", "harness")):
        yield from held_in(getattr(value, "__dict__", None), depth + 1)


def calls_in(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in METHODS:
            yield node


@cache
def patterns():
    """Each with how it is applied. One that no call names is taken to search."""
    named = {}
    ways = defaultdict(set)
    found = {}
    for name, path in modules():
        scope = vars(import_module(name))
        for label, value in scope.items():
            named |= {pattern: f"{name}.{label}" for pattern in held_in(value) if pattern not in named}
        for call in calls_in(path):
            owner = ast.unparse(call.func.value)
            if owner in ("re", "regex") and isinstance(call.args[0], ast.Constant):
                found[call.args[0].value, 0, way(call.func.attr)] = f"{name}:{call.lineno}"
            elif re.fullmatch(r"[\w.]+", owner) and owner.partition(".")[0] in scope:
                thing = scope[owner.partition(".")[0]]
                for attribute in owner.split(".")[1:]:
                    thing = getattr(thing, attribute, None)
                if isinstance(thing, PATTERN_TYPES):
                    ways[thing].add(way(call.func.attr))
    for pattern, label in named.items():
        for how in ways[pattern] or ["search"]:
            found[pattern.pattern, pattern.flags & FLAGS, how] = label
    engines = [(label, Engine(pattern, flags), how) for (pattern, flags, how), label in found.items()]
    return [(label, engine, how) for label, engine, how in engines if engine.pumps()]


def grows_too_fast(engine, how, before, pump, after):
    """Twice the text takes twice the steps, or four times if the growth is quadratic."""
    counts = (engine.steps(before + pump * turns + after, how) for turns in (20, 40, 80))
    return all(long > 2.6 * short + 60 or long > 300_000 for short, long in pairwise(counts))


def worst_texts(engine, how):
    for before, pump in engine.pumps():
        for start, repeated in ((before, pump), ("", before + pump), ("", (before + pump).capitalize())):
            if grows_too_fast(engine, how, start, repeated, "\0"):
                yield start, repeated


@pytest.fixture(autouse=True)
def deep_stack():
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(10_000)
    yield
    sys.setrecursionlimit(usual)


@pytest.mark.parametrize(
    ("pattern", "how", "is_slow"),
    [
        (r"(?s)\A```(?:json)?\s*\n(.*)\n\s*```\Z", "search", True),
        (r"\s+x", "search", True),
        (r"\s+x", "match", False),
        (r"(a+)+b", "match", True),
        (r"<b>.*?</b>", "search", True),
        (r"\w+", "search", False),
    ],
)
def test_the_count_tells_slow_patterns_from_quick_ones(pattern, how, is_slow):
    assert any(worst_texts(Engine(pattern), how)) == is_slow


def test_no_repeat_can_be_pumped():
    slow = {
        label: worst for label, engine, how in patterns() if (worst := next(worst_texts(engine, how), None))
    }
    assert len(patterns()) > 50 and not slow, "\n".join(map(str, slow.items()))


@settings(max_examples=400)
@given(st.data())
def test_no_mix_of_a_patterns_own_parts_slows_it(data):
    label, engine, how = patterns()[data.draw(st.integers(0, len(patterns()) - 1))]
    parts = st.sampled_from(sorted({part for pair in engine.pumps() for part in pair} | {" ", "\n", "\0"}))
    before, pump, after = (data.draw(st.lists(parts, max_size=3).map("".join)) for _ in range(3))
    assert not grows_too_fast(engine, how, before, pump, after), label
