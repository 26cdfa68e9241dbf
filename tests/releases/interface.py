"""What a program can be written against. Run as a file, it prints that for the Ratchet on the import path."""

import argparse
import ast
import inspect
import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path

import django
from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver

APPS = ("harness", "agents", "benchmarks")


def routes(patterns=None, prefix="/"):
    """Each route's pattern, with its name."""
    found = {}
    for pattern in patterns or get_resolver().url_patterns:
        path = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            found |= routes(pattern.url_patterns, path)
        else:
            found[path] = pattern.name
    return found


def flags():
    """Each command's flags, and its positional arguments by their place."""
    found = {}
    for name, app in sorted(get_commands().items()):
        if app not in APPS:
            continue
        actions = load_command_class(app, name).create_parser("ratchet", name)._actions
        positional = [action for action in actions if not action.option_strings]
        found[name] = {f"#{place}": _flag(action) for place, action in enumerate(positional, 1)}
        for action in actions:
            if action.help != argparse.SUPPRESS:
                found[name] |= dict.fromkeys(action.option_strings, _flag(action))
    return found


def _flag(action):
    return {"values": action.nargs, "required": action.required, "choices": list(action.choices or [])}


def arguments(thing):
    """A callable's arguments as Python spells them, with ... for a default. None if it is not callable."""
    try:
        signature = inspect.signature(thing)
    except (TypeError, ValueError):
        return None
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    for position, parameter in enumerate(bare):
        if parameter.default is not parameter.empty:
            bare[position] = parameter.replace(default=...)
    prefix = "async " if inspect.iscoroutinefunction(thing) or inspect.isasyncgenfunction(thing) else ""
    return prefix + str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def attributes(cls):
    """The names that our own code declares for a class's instances, with those that it inherits."""
    names = set()
    for base in cls.__mro__:
        if base.__module__.partition(".")[0] in APPS:
            names |= _declared(base)
    return {name for name in names if not name.startswith("_")}


def _declared(cls):
    module = ast.parse(inspect.getsource(sys.modules[cls.__module__]))
    for node in ast.walk(module):
        if isinstance(node, ast.ClassDef) and node.name == cls.__name__:
            stored = [part for part in ast.walk(node) if isinstance(getattr(part, "ctx", None), ast.Store)]
            on_self = {part.attr for part in stored if re.fullmatch(r"self\.\w+", ast.unparse(part))}
            return on_self | set(_defined_in(node))
    return set()


def _defined_in(scope):
    for node in scope.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (part.id for part in ast.walk(target) if isinstance(part, ast.Name))


def modules():
    root = Path(import_module("harness").__file__).parents[1]
    for app in APPS:
        for path in sorted((root / app).rglob("*.py")):
            if "migrations" not in path.parts:
                yield ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"), path


def names():
    """By module: its public functions, classes, their members and constants, each with its arguments."""
    found = {}
    for module_name, path in modules():
        module = import_module(module_name)
        listed = found[module_name] = {}
        for name in [*_defined_in(ast.parse(path.read_bytes())), *getattr(module, "__all__", [])]:
            if not name.startswith("_"):
                listed |= _described(name, getattr(module, name))
    return found


def _described(name, thing):
    is_class = inspect.isclass(thing) and thing.__module__.partition(".")[0] in APPS
    if not is_class:
        return {name: arguments(thing) if inspect.isfunction(inspect.unwrap(thing)) else None}
    found = {name: arguments(thing)}
    for member in sorted(attributes(thing)):
        value = getattr(thing, member, None)
        found[f"{name}.{member}"] = arguments(value) if inspect.isroutine(value) else None
    return found


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "harness.settings"
    django.setup()
    print(json.dumps({"routes": routes(), "flags": flags(), "names": names()}, indent=1))
