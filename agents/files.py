"""The files that make up a version, as a plain mapping from path to text."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from harness import yamls
from harness.errors import RatchetError
from harness.text import UNSTORABLE, as_text

Files = dict[str, str]

PROMPT = "AGENTS.md"
CONFIG = "system_config.yaml"
EXAMPLES = "examples.yaml"
SKILL_FILE = re.compile(r"skills/([^/]+)/SKILL\.md")
USUAL_TURNS = 12
MOST_TURNS = 100
LONGEST_PROMPT = 200_000
MOST_PLACEHOLDERS = 200
DEFAULT_TEMPLATE = "{{AGENTS_MD}}\n\n{{SKILL_METADATA}}"

# Every live reply reads its version's files. Treat what this returns as read-only.
_parsed = lru_cache(maxsize=64)(yamls.load)


@dataclass(frozen=True)
class Example:
    input: str
    output: str


def new_files(prompt: str, max_tokens: int | None = None, temperature: float | None = None) -> Files:
    files = {PROMPT: prompt, CONFIG: yamls.dump({"system_prompt": DEFAULT_TEMPLATE})}
    return with_model_settings(files, max_tokens=max_tokens, temperature=temperature)


def config(files: Files) -> dict[str, Any]:
    loaded = _parsed(files.get(CONFIG, ""), CONFIG, yamls.Loader) or {}
    if not isinstance(loaded, dict) or not isinstance(loaded.get("model") or {}, dict):
        raise RatchetError(f"{CONFIG} and its `model` key must each hold keys and values.")
    return dict(loaded)


def model_settings(files: Files) -> dict[str, Any]:
    return dict(config(files).get("model") or {})


def with_model_settings(files: Files, **changes: float | None) -> Files:
    """Set keys under `model`; None removes one. The file is rewritten only if a value changes."""
    before = model_settings(files)
    if all(before.get(key) == value for key, value in changes.items()):
        return files
    after = {key: value for key, value in (before | changes).items() if value is not None}
    return files | {CONFIG: yamls.dump(config(files) | {"model": after})}


def max_turns(files: Files) -> int:
    """PenguinHarness writes -1 for no limit."""
    turns = config(files).get("max_turns")
    if type(turns) is not int:
        return USUAL_TURNS
    if 0 < turns < MOST_TURNS:
        return turns
    return MOST_TURNS


def with_max_turns(files: Files, turns: int | None) -> Files:
    if turns in (None, max_turns(files)):
        return files
    return files | {CONFIG: yamls.dump(config(files) | {"max_turns": turns})}


def skill_file(name: str, description: str, instructions: str) -> Files:
    head = f"---\nname: {name}\ndescription: {' '.join(description.split())}\n---"
    return {f"skills/{name}/SKILL.md": f"{head}\n\n{instructions.strip()}\n"}


def examples(files: Files) -> list[Example]:
    items = _parsed(files.get(EXAMPLES, ""), EXAMPLES, yamls.TextLoader) or []
    if not isinstance(items, list):
        raise RatchetError(f"{EXAMPLES} must be a list in which each item has `input` and `output`.")
    for position, item in enumerate(items, 1):
        if not isinstance(item, dict) or not {"input", "output"} <= item.keys():
            raise RatchetError(f"Example {position} in {EXAMPLES} needs an `input` and an `output`.")
    return [Example(as_text(item["input"]), as_text(item["output"])) for item in items]


def with_examples(files: Files, chosen: list[Example]) -> Files:
    if not chosen:
        return with_file(files, EXAMPLES, "")
    return with_file(files, EXAMPLES, yamls.dump([vars(example) for example in chosen]))


def with_file(files: Files, path: str, text: str) -> Files:
    """Set a file's text. Empty text removes the file, and a change of outer space alone is no change."""
    if files.get(path, "").strip() == text.strip():
        return files
    if not text.strip():
        return {name: kept for name, kept in files.items() if name != path}
    return files | {path: text}


def without_file(files: Files, path: str) -> Files:
    if path in (PROMPT, CONFIG):
        raise RatchetError(f"Every version has {path}, so it cannot be removed or renamed.")
    return {name: text for name, text in files.items() if name != path}


def validate(files: Files) -> None:
    if len(files.get(PROMPT, "")) > LONGEST_PROMPT:
        raise RatchetError(f"The prompt is longer than the limit of {LONGEST_PROMPT:,} characters.")
    for path, text in files.items():
        if UNSTORABLE.search(text):
            raise RatchetError(f"{path} holds characters that are not text. Save it as UTF-8 text.")
    _validate_model_settings(model_settings(files))
    template = config(files).get("system_prompt", "")
    if not isinstance(template, str) or template.count("{{") > MOST_PLACEHOLDERS:
        raise RatchetError(
            f"`system_prompt` in {CONFIG} must be text, with at most {MOST_PLACEHOLDERS} placeholders."
        )
    example_texts = [example.input + example.output for example in examples(files)]
    if UNSTORABLE.search(template + "".join(example_texts)):
        raise RatchetError(
            f"{CONFIG} or {EXAMPLES} has an escape, such as \\0, for something that is not text."
        )


def _validate_model_settings(settings: dict[str, Any]) -> None:
    max_tokens = settings.get("max_tokens")
    if max_tokens is not None and (type(max_tokens) is not int or max_tokens < 1):
        raise RatchetError("Max tokens must be a whole number, 1 or more.")
    temperature = settings.get("temperature")
    if temperature is not None and (type(temperature) not in (int, float) or not 0 <= temperature <= 2):
        raise RatchetError("The temperature must be a number from 0 to 2.")
