"""What a model is likely to cost, without importing litellm."""

from harness.errors import RatchetError
from harness.llm import catalog
from harness.llm.endpoints import is_local, resolve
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
    listed = catalog.entry(endpoint.litellm_name)
    if not {"input_cost_per_token", "output_cost_per_token"} <= listed.keys():
        return None
    return Price(input=1e6 * listed["input_cost_per_token"], output=1e6 * listed["output_cost_per_token"])
