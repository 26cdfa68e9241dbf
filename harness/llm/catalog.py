"""litellm's list of models and prices, read without importing litellm."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from harness.llm.usage import Usage

Entry = dict[str, Any]
# Such as "input_cost_per_token_above_272k_tokens". A longer prompt costs more for all of its tokens.
LONG_PROMPT = re.compile(r"input_cost_per_token(_above_(\d{1,6})k_tokens)")


def entry(litellm_name: str) -> Entry:
    """Empty for a model that is not listed."""
    listed = load()
    model_id = litellm_name.partition("/")[2] or litellm_name
    if model_id.startswith("ft:"):
        # A fine-tuned model, such as ft:gpt-4o-mini-2024-07-18:acme::id, is listed without its owner.
        model_id = ":".join(model_id.split(":")[:2])
    return listed.get(litellm_name) or listed.get(model_id) or {}


@cache
def load() -> dict[str, Entry]:
    package = find_spec("litellm")
    assert package and package.origin
    path = Path(package.origin).with_name("model_prices_and_context_window_backup.json")
    return dict(from_json(path.read_bytes()))  # Twice as fast as `json` on these five megabytes.


def cost(litellm_name: str, usage: Usage, service_tier: str = "") -> float | None:
    listed = entry(litellm_name)
    if "input_cost_per_token" not in listed or not usage.total:
        return None
    length = _length_suffix(listed, usage.input)

    def each(name: str, otherwise: float) -> float:
        for key in (f"{name}{length}_{service_tier}", f"{name}{length}", f"{name}_{service_tier}", name):
            if listed.get(key) is not None:
                return float(listed[key])
        return otherwise

    read = each("input_cost_per_token", 0)
    written = each("output_cost_per_token", 0)
    return (
        read * (usage.input - usage.cached - usage.put_in_cache)
        + each("cache_read_input_token_cost", read) * usage.cached
        + each("cache_creation_input_token_cost", read) * usage.put_in_cache
        + written * (usage.output - usage.reasoning)
        + each("output_cost_per_reasoning_token", written) * usage.reasoning
    )


def _length_suffix(listed: Entry, input_tokens: int) -> str:
    steps = [(1000 * int(match[2]), match[1]) for match in map(LONG_PROMPT.fullmatch, listed) if match]
    passed = [step for step in steps if input_tokens > step[0]]
    return max(passed)[1] if passed else ""
