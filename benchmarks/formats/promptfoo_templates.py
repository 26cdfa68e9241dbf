"""promptfoo's templates, as far as they are plain {{variables}}, and its prompts."""

import re
from collections.abc import Mapping
from typing import Any

from benchmarks.cases.drafts import LONGEST_CASE, TooLong
from benchmarks.formats import statements
from benchmarks.formats.promptfoo_files import CODE, DATA, Folder, is_pointer
from harness import yamls
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import as_text, parse_json

# Such as {{city}} or {{ order.id }}.
VARIABLE = re.compile(r"\{\{\s*+(\w++(?:\.\w++){0,20})\s*+\}\}")
PROMPT_FILES = (".txt", ".md", ".j2", *DATA, *CODE)
_ELSEWHERE = ("exec:", "langfuse://", "portkey://", "helicone://")
_BETWEEN_PROMPTS = re.compile(r"^[ \t]*+---[ \t\r]*+$", re.MULTILINE)
_ABSENT = object()


def names_in(text: str) -> list[str]:
    """Of the variables, so `order` for {{order.id}}."""
    return list(dict.fromkeys(name.partition(".")[0] for name in VARIABLE.findall(text)))


def is_plain(text: str) -> bool:
    return not re.search(r"\{\{|\{%", VARIABLE.sub("", text))


def fill(text: str, variables: Mapping[str, Any], *, absent: str | None = None) -> str:
    """`absent` stands for a variable that has no value. Without it, that is an error."""
    room = LONGEST_CASE

    def filled(match: re.Match[str]) -> str:
        nonlocal room
        value: Any = variables
        for key in match[1].split("."):
            value = value.get(key, _ABSENT) if isinstance(value, Mapping) else _ABSENT
        if value is _ABSENT and absent is None:
            raise RatchetError(f"the row has no variable called {match[1]}")
        shown = _shown(absent if value is _ABSENT else value)
        room -= len(shown)
        if room < 0:
            raise TooLong(f"its variables fill it past the limit of {LONGEST_CASE:,} characters")
        return shown

    return VARIABLE.sub(filled, text)


def _shown(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ",".join(map(as_text, value))
    return as_text(value)


def read_prompts(given: Any, files: Folder) -> list[Any]:
    """Each of a config's prompts, as text or as a list of messages."""
    found = []
    for item in given if isinstance(given, dict | list) else [given]:
        raw = (item.get("raw") or item.get("id")) if isinstance(item, dict) else item
        if not isinstance(raw, str) or raw.startswith(_ELSEWHERE):
            raise RatchetError("it is not written in the file")
        is_path = len(raw.split()) == 1 and raw.partition(":")[0].endswith(PROMPT_FILES)
        if not (is_pointer(raw) or is_path):
            found.append(raw)
            continue
        for path in files.paths(raw):
            if path.suffix.lower() in DATA:
                found.append(files.content(path))
            elif path.suffix.lower() == ".txt":
                found += [text.strip() for text in _BETWEEN_PROMPTS.split(files.text(path)) if text.strip()]
            else:
                found.append(files.text(path))
    return found


def messages_of(prompt: Any) -> list[Message]:
    if isinstance(prompt, str) and prompt.lstrip().startswith("- role:"):
        prompt = yamls.load(prompt, "it", yamls.TextLoader)
    elif isinstance(prompt, str) and re.match(r'\s*+\[\s*+\{\s*+"', prompt):
        prompt = parse_json(prompt, "it")
    messages = statements.statement({"messages": prompt})
    texts = "\n".join(message["content"] for message in messages)
    if len(texts) > LONGEST_CASE:
        raise RatchetError(f"it is longer than the limit of {LONGEST_CASE:,} characters")
    if not is_plain(texts) or {"env", "_conversation"} & set(names_in(texts)):
        raise RatchetError("its template is more than plain {{variables}}")
    return messages
