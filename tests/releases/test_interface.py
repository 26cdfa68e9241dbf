"""A program written against a release keeps working."""

import inspect
from importlib import import_module

import pytest

from tests.releases import interface, story

BY_PLACE = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def parsed(arguments):
    """Whether it is async, and its signature."""
    scope = {}
    exec(f"def function{arguments.removeprefix('async ')}: pass", scope)
    return arguments.startswith("async "), inspect.signature(scope["function"])


def takes(now, then):
    """Whether each call that the old arguments allowed still works, and means the same."""
    if now is None:
        return False
    (is_async, new), (was_async, old) = parsed(now), parsed(then)
    kinds = {parameter.kind for parameter in new.parameters.values()}
    places = [name for name, parameter in new.parameters.items() if parameter.kind in BY_PLACE]
    for place, (name, was) in enumerate(old.parameters.items()):
        found = new.parameters.get(name)
        if was.kind in (was.VAR_POSITIONAL, was.VAR_KEYWORD):
            kept = was.kind in kinds
        elif found is None or (was.default is not was.empty and found.default is was.empty):
            kept = False
        elif was.kind in BY_PLACE:
            kept = places[place : place + 1] == [name] and found.kind >= was.kind
        else:
            kept = found.kind != found.POSITIONAL_ONLY
        if not kept:
            return False
    added = [parameter for name, parameter in new.parameters.items() if name not in old.parameters]
    required = [p for p in added if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return is_async == was_async and not required


@pytest.mark.parametrize(
    ("now", "works"),
    [
        ("(a, b=..., *, c=...)", True),
        ("(a=..., b=..., c=..., *, d=...)", True),
        ("(x, b=..., *, c=...)", False),
        ("(a, b, *, c=...)", False),
        ("(a, x=..., b=..., *, c=...)", False),
        ("(a, *, b=..., c=...)", False),
        ("(a, /, b=..., *, c=...)", False),
        ("(a, b=...)", False),
        ("(a, b=..., *, c=..., d)", False),
        ("async (a, b=..., *, c=...)", False),
    ],
)
def test_which_changes_of_arguments_count_as_a_break(now, works):
    assert takes(now, "(a, b=..., *, c=...)") == works


def is_kept(module, name, then):
    top, _, member = name.partition(".")
    if not hasattr(module, top):
        return False
    thing = getattr(module, top)
    if member and not hasattr(thing, member):
        return then is None and member in interface.attributes(thing)
    return then is None or takes(interface.arguments(getattr(thing, member) if member else thing), then)


def test_every_name_still_imports_and_takes_its_arguments(promised):
    broken = []
    for path, names in promised["names"].items():
        module = import_module(path)
        broken += [
            f"{path}.{name}{then or ''}" for name, then in names.items() if not is_kept(module, name, then)
        ]
    assert promised["names"] and not broken, "\n".join(broken)


def test_every_route_is_still_there_under_its_name(promised):
    routes = interface.routes()
    assert {path: routes.get(path, "gone") for path in promised["routes"]} == promised["routes"]


def test_every_command_still_takes_its_flags(promised):
    commands = interface.flags()
    for command, old in promised["flags"].items():
        new = commands[command]
        assert not [flag for flag in new if new[flag]["required"] and not old.get(flag, {}).get("required")]
        for flag, was in old.items():
            assert new[flag]["values"] == was["values"], (command, flag)
            assert not new[flag]["choices"] or {*was["choices"]} <= {*new[flag]["choices"]}, (command, flag)


@pytest.mark.slow
def test_every_command_and_api_route_still_gives_its_json_keys(promised, fresh):
    given = story.Tour(fresh).take().keys
    lost = {name: {*keys} - {*given[name]} for name, keys in promised["json_keys"].items()}
    assert lost == dict.fromkeys(lost, set())
