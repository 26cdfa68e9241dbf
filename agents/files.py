"""The files that make up a version, as a plain mapping from path to text."""

import json
import re
from functools import lru_cache
from typing import Any

from agents import example_bank, model_options, tool_specs, variables
from agents.example_bank import BANK, NEAREST
from agents.example_bank import Example as Example
from harness import schemas, yamls
from harness.errors import RatchetError
from harness.text import UNSTORABLE, as_text, parse_json, storable_json

Files = dict[str, str]

PROMPT = "AGENTS.md"
CONFIG = "system_config.yaml"
EXAMPLES = "examples.yaml"
# In a folder of our own, since a stored version may hold files of its user's under these bare names.
MESSAGE_TEMPLATE = "ratchet/message_template.md"
RESPONSE_SCHEMA = "ratchet/response_schema.json"
TOOL_SPECS = "ratchet/tool_specs.json"
MODEL = "ratchet/model.txt"
# They hold cases and their answers, and no instructions.
EXAMPLE_FILES = (EXAMPLES, BANK)
NAMED_PROMPT = re.compile(r"prompts/([A-Za-z0-9_-]{1,64})\.md")
SKILL_FILE = re.compile(r"skills/([^/]+)/SKILL\.md")
USUAL_TURNS = 12
MOST_TURNS = 100
LONGEST_PROMPT = 200_000
LONGEST_MODEL_NAME = 300
MOST_PLACEHOLDERS = 200
DEFAULT_TEMPLATE = "{{AGENTS_MD}}\n\n{{SKILL_METADATA}}"

# Every live reply reads its version's files. Treat what this returns as read-only.
_parsed = lru_cache(maxsize=64)(yamls.load)


def new_files(prompt: str, max_tokens: int | None = None, temperature: float | None = None) -> Files:
    files = {PROMPT: prompt, CONFIG: yamls.dump({"system_prompt": DEFAULT_TEMPLATE})}
    return with_model_settings(files, max_tokens=max_tokens, temperature=temperature)


def config(files: Files) -> dict[str, Any]:
    loaded = _parsed(files.get(CONFIG, ""), CONFIG, yamls.Loader) or {}
    if not isinstance(loaded, dict) or not isinstance(loaded.get("model") or {}, dict):
        raise RatchetError(f"{CONFIG} and its `model` key must each hold keys and values.")
    return dict(loaded)


def model(files: Files) -> str:
    """Blank if the version runs on its agent's model."""
    return files.get(MODEL, "").strip()


def with_model(files: Files, name: str) -> Files:
    validate_model_name(name.strip())
    return with_file(files, MODEL, f"{name.strip()}\n")


def differ_only_in_model(old: Files, new: Files) -> bool:
    return old != new and old | {MODEL: ""} == new | {MODEL: ""}


def differ_only_in_examples(old: Files, new: Files) -> bool:
    blank = dict.fromkeys((*EXAMPLE_FILES, NEAREST), "")
    return old != new and old | blank == new | blank


def validate_model_name(name: str) -> None:
    if len(name) > LONGEST_MODEL_NAME or len(name.split()) > 1 or "://" in name:
        raise RatchetError(
            f"Name one model, such as openai/gpt-4o-mini, in up to {LONGEST_MODEL_NAME} characters and with no URL."
        )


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
    return [Example(as_text(item["input"]), as_text(item["output"]), _vars_of(item)) for item in items]


def _vars_of(example: dict[str, Any]) -> variables.Vars:
    values = example.get("vars")
    if not isinstance(values, dict):
        return {}
    return dict(storable_json(values, EXAMPLES))


def with_examples(files: Files, chosen: list[Example]) -> Files:
    if not chosen:
        return with_file(files, EXAMPLES, "")
    return with_file(files, EXAMPLES, yamls.dump([example.to_json() for example in chosen]))


def named_prompts(files: Files) -> dict[str, str]:
    """The prompts beside the main one, by name."""
    matches = map(NAMED_PROMPT.fullmatch, sorted(files))
    return {match[1]: files[match[0]] for match in matches if match}


def prompt_path(name: str) -> str:
    path = f"prompts/{name}.md"
    if not NAMED_PROMPT.fullmatch(path):
        raise RatchetError(
            f"“{name}” cannot name a prompt. Use up to 64 letters, digits, hyphens and underscores."
        )
    return path


def is_prompt(path: str) -> bool:
    return path == PROMPT or bool(NAMED_PROMPT.fullmatch(path))


def response_format(files: Files) -> dict[str, Any] | None:
    """As OpenAI takes it. Treat it as read-only."""
    if RESPONSE_SCHEMA not in files:
        return None
    return _response_format(files[RESPONSE_SCHEMA])


@lru_cache(maxsize=64)
def _response_format(text: str) -> dict[str, Any]:
    """The file may hold a bare schema, or one in either of OpenAI's wrappers, which can ask for `strict`."""
    given = parse_json(text, "The response schema")
    if isinstance(given, dict) and isinstance(given.get("json_schema"), dict):
        given = given["json_schema"]
    if not (isinstance(given, dict) and isinstance(given.get("schema"), dict)):
        given = {"schema": given}
    schemas.validate(given["schema"], "The response schema")
    wrapper = {key: given[key] for key in ("name", "description", "schema", "strict") if key in given}
    return {"type": "json_schema", "json_schema": {"name": "reply"} | wrapper}


def tools(files: Files) -> list[tool_specs.Definition]:
    """Treat them as read-only."""
    return _tools(files.get(TOOL_SPECS, "[]"))


@lru_cache(maxsize=64)
def _tools(text: str) -> list[tool_specs.Definition]:
    return tool_specs.read(parse_json(text, "The tool specs"), "the tool specs")


def with_tools(files: Files, definitions: list[tool_specs.Definition]) -> Files:
    """Each description gets a line of its own, for diffs and merges."""
    if definitions == tools(files):
        return files
    text = json.dumps(definitions, indent=2, ensure_ascii=False) + "\n"
    return with_file(files, TOOL_SPECS, text if definitions else "")


def with_tool_specs(files: Files, text: str) -> Files:
    return with_tools(files, _tools(text.strip() or "[]"))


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
    response_format(files)
    tools(files)
    model_options.of(files)
    validate_model_name(model(files))
    example_bank.examples(files)
    if NEAREST in files:
        validate_model_name(example_bank.read_settings(files[NEAREST]).embedder)
    for path, text in files.items():
        if UNSTORABLE.search(text):
            raise RatchetError(f"{path} holds characters that are not text. Save it as UTF-8 text.")
    _validate_model_settings(model_settings(files))
    template = config(files).get("system_prompt", "")
    if not isinstance(template, str) or template.count("{{") > MOST_PLACEHOLDERS:
        raise RatchetError(
            f"`system_prompt` in {CONFIG} must be text, with at most {MOST_PLACEHOLDERS} placeholders."
        )
    example_texts = [example.text + example.output for example in examples(files)]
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
