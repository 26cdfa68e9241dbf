"""Fill in a version's `system_prompt` template, as PenguinHarness does."""

import platform
import re
import sys
from typing import Any

from django.utils.timezone import now

from agents import files as version_files
from agents.files import DEFAULT_TEMPLATE, PROMPT, SKILL_FILE, Files
from harness.llm.endpoints import split_name
from harness.text import trim

SLOT = re.compile(r"\{\{([A-Z_]+)\}\}")
SCHEDULE_FILE = re.compile(r"schedule/([^/]+)\.toml")
MEMORY_CHARACTERS = 100_000
INDEX_LINES = 200
INDEX_CHARACTERS = 25_000


def surroundings(agent_name: str, model: str, vault_names: list[str]) -> dict[str, str]:
    """The values that do not come from the version. Paths and ids are fixed, so that runs are alike."""
    provider, model_id = split_name(model)
    return {
        "VAULT_KEYS": "\n".join(f"- {name}" for name in vault_names),
        "AGENT_ID": agent_name,
        "PROVIDER": provider,
        "MODEL_ID": model_id,
        "PLATFORM": sys.platform,
        "OS_VERSION": platform.release(),
        "DATE": f"{now():%Y-%m-%d}",
        "SHELL": "bash",
        "CWD": "/workspace",
        "PROJECT_DIR": "/workspace",
        "SESSION_ID": "ratchet",
    }


def system_prompt(files: Files, values: dict[str, str]) -> str:
    """Unknown placeholders stay. AGENTS.md goes in first, so it may use the others."""
    config = version_files.config(files)
    values = values | {
        "SKILL_METADATA": "\n".join(f"- `{name}` — {about}" for name, about in skills(files).items()),
        "USER_MEMORY_INDEX": _index(files.get("memory/user/MEMORY.md", "")) or "(empty)",
        "SCHEDULE_LIST": _schedule_list(files) or "(none)",
    }
    values |= {
        name.upper(): _section(config.get(name), values)
        for name in ("vault", "skills", "memory", "schedules")
    }
    template: str = config.get("system_prompt", DEFAULT_TEMPLATE)
    template = template.replace("{{AGENTS_MD}}", files.get(PROMPT, "").strip())
    prompt = fill(template, values).strip()
    return "\n\n".join([prompt, *_memory(files, config, prompt)]).strip()


def _schedule_list(files: Files) -> str:
    matches = map(SCHEDULE_FILE.fullmatch, sorted(files))
    return "\n".join(f"- {match[1]}" for match in matches if match)


def _memory(files: Files, config: dict[str, Any], prompt: str) -> list[str]:
    """The memory files that the template has not put in already."""
    section = config.get("memory")
    if isinstance(section, dict) and section.get("enabled") is False:
        return []
    texts = {path: text.strip() for path, text in sorted(files.items()) if path.startswith("memory/")}
    parts = [f"## {path}\n\n{text}" for path, text in texts.items() if _index(text) not in prompt]
    return [trim("\n\n".join(parts), MEMORY_CHARACTERS)]


def fill(text: str, values: dict[str, str]) -> str:
    return SLOT.sub(lambda slot: values.get(slot[1], slot[0]), text)


def _section(section: Any, values: dict[str, str]) -> str:
    if not isinstance(section, dict) or section.get("enabled") is False:
        return ""
    if not isinstance(section.get("prompt"), str):
        return ""
    return fill(section["prompt"], values).strip()


def _index(text: str) -> str:
    return "\n".join(text.strip().split("\n")[:INDEX_LINES])[:INDEX_CHARACTERS]


def skills(files: Files) -> dict[str, str]:
    """Each skill's description, by the name of its folder."""
    matches = map(SKILL_FILE.fullmatch, files)
    texts = {match[1]: files[match[0]] for match in matches if match}
    return {name: _description(texts[name]) for name in sorted(texts)}


def _description(skill: str) -> str:
    keys = front_matter(skill)
    if "name" not in keys:
        return ""
    return keys.get("description", "")


def is_headless_skill(path: str, text: str) -> bool:
    if not SKILL_FILE.fullmatch(path):
        return False
    keys = front_matter(text)
    return "name" not in keys or "description" not in keys


def front_matter(text: str) -> dict[str, str]:
    """Not YAML: each line between the `---` lines splits at its first colon."""
    lines = [line.strip() for line in text.removeprefix("\ufeff").split("\n")]
    if lines[0] != "---" or "---" not in lines[1:]:
        return {}
    pairs = (line.partition(":") for line in lines[1 : lines.index("---", 1)])
    return {key.strip(): value.strip() for key, colon, value in pairs if colon}
