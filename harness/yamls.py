"""YAML from people and other tools, within limits."""

import re
from typing import Any

import yaml

from harness.errors import RatchetError

DEEPEST = 50
# Aliases may repeat this many nodes in all. A few lines of them can otherwise stand for billions.
MOST_REPEATED = 100_000
# PyYAML holds about 500 bytes for each while it loads.
MOST_NODES = 1_000_000

_Safe: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# A bare "!", or a tag of one of JSON's types, such as "tag:yaml.org,2002:str".
_PLAIN_TAG = re.compile("(^!|:(str|int|float|bool|null|seq|map))$")
_DECIMAL = r"(\.[0-9]+|[0-9]+\.[0-9]*)"  # ".5", "1." or "1.5"
_EXPONENT = "[eE][-+]?[0-9]+"  # "e-3"


def _loader(**patterns: str) -> Any:
    """A safe loader in which only these patterns make a bare value something other than text."""
    loader: Any = type("Loader", (_Safe,), {"yaml_implicit_resolvers": {}})
    patterns = {"null": "~|null|Null|NULL|", "merge": "<<"} | patterns
    for tag, pattern in patterns.items():
        loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z"), None)
    return loader


# As other tools read YAML (1.2): `no` and dates are text. PyYAML's own rules are those of 1.1.
Loader = _loader(
    bool="true|True|TRUE|false|False|FALSE",
    int=r"[-+]?(0|[1-9][0-9]*)",
    float=f"[-+]?({_DECIMAL}({_EXPONENT})?|[0-9]+{_EXPONENT})",
)
# For cases and examples: a value is a number only if it prints as it was typed, so 007 and 1.50 stay text.
TextLoader = _loader(
    bool="true|false",
    int="0|-?[1-9][0-9]*",
    float=r"-?(0|[1-9][0-9]{0,8})\.[0-9]{0,3}[1-9]",
)


class Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML writes YAML 1.1, and leaves bare some text that 1.2 reads as a number, such as 12345e67.
        # It also loses the rarer line breaks unless they are escaped.
        quoted = re.fullmatch(r"[-+.\d][\w.+-]*", data) or re.search("[\x85\u2028\u2029]", data)
        style = '"' if quoted else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


Dumper.add_representer(str, Dumper.represent_str)


def load(text: str, name: str, loader: Any = Loader, most_nodes: int = MOST_NODES) -> Any:
    try:
        _check_limits(text, name, most_nodes)
        return yaml.load(text, loader)
    except (yaml.YAMLError, ValueError, KeyError) as error:
        mark = getattr(error, "problem_mark", None)
        where = name
        if mark:
            where = f"{name}, line {mark.line + 1}"
        problem = getattr(error, "problem", error)
        raise RatchetError(f"{where} is not valid YAML: {problem}.") from None


def dump(value: Any) -> str:
    return yaml.dump(value, Dumper=Dumper, allow_unicode=True, sort_keys=False, width=110)


def _check_limits(text: str, name: str, most_nodes: int) -> None:
    sizes: dict[str | None, int] = {}
    parents: list[tuple[str, int]] = []
    nodes = 0
    repeated = 0
    for event in yaml.parse(text, Loader):
        tag = getattr(event, "tag", None)
        if tag and not _PLAIN_TAG.search(tag):
            raise RatchetError(f"{name} uses the YAML tag {tag}. Remove it.")
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in parents):
                raise RatchetError(f"{name} has a YAML alias that contains itself. Write its value out.")
            size = sizes.get(event.anchor, 1)
            nodes += size
            repeated += size
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append((event.anchor or "", nodes))
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = parents.pop()
            sizes[anchor] = nodes - start
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 200
            sizes[event.anchor or ""] = size
            nodes += size
        if len(parents) > DEEPEST:
            raise RatchetError(f"{name} nests deeper than the limit of {DEEPEST} levels.")
        if nodes - repeated > most_nodes:
            raise RatchetError(
                f"{name} holds more than the limit of {most_nodes:,} keys and values for YAML."
            )
        if repeated > MOST_REPEATED:
            raise RatchetError(
                f"{name} has YAML aliases that expand past the limit of {MOST_REPEATED:,} values."
            )


def repeats_a_key(text: str) -> bool:
    """Loading would keep the last of them and say nothing. Call this on text that loads."""
    waiting = [yaml.compose(text, Loader)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            if len({str(key.value) for key, _ in node.value}) < len(node.value):
                return True
            waiting += [value for _, value in node.value]
    return False
