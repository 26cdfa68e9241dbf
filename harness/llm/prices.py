"""What a model is likely to cost, without importing litellm."""

import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from harness.errors import RatchetError
from harness.llm.endpoints import is_local, resolve, split_name
from harness.llm.models import Price


def price_of(model: str) -> Price | None:
    if is_local(model):
        return Price(input=0, output=0)
    try:
        endpoint = resolve(model)
    except RatchetError:
        return None  # The first call will say what is wrong.
    if endpoint.price:
        return endpoint.price
    listed = _listed()
    _, model_id = split_name(endpoint.litellm_name)
    return listed.get(endpoint.litellm_name) or listed.get(model_id)


@cache
def _listed() -> dict[str, Price]:
    path = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    return {
        name: Price(input=1e6 * facts["input_cost_per_token"], output=1e6 * facts["output_cost_per_token"])
        for name, facts in json.loads(Path(str(path)).read_bytes()).items()
        if {"input_cost_per_token", "output_cost_per_token"} <= facts.keys()
    }
