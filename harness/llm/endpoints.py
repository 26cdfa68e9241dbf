"""From a model's name to where its calls go."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property

from harness import fast_sql, secrets
from harness.errors import RatchetError
from harness.llm import catalog, habits
from harness.llm.models import Price, Provider
from harness.text import digest

LOCAL = "local/"
EMBEDDED_MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"
# With no key at all, litellm sends OPENAI_API_KEY to whatever URL it is given.
NO_KEY = "none"


@dataclass(frozen=True)
class Endpoint:
    name: str
    litellm_name: str
    base_url: str | None = None
    key: str | None = field(default=None, repr=False)
    price: Price | None = None
    # What the model is known to need, by the names in `adaptations.py`. Calls add to it.
    adaptations: set[str] = field(default_factory=set, compare=False)
    # Its calls wait for their turn under the provider's rate limit. A job's do, and a live reply's do not.
    is_paced: bool = False
    # Its calls answer people, and far more of them may be open at once.
    is_live: bool = False

    @cached_property
    def habits_key(self) -> str:
        return digest([self.name, self.base_url])

    @property
    def is_local(self) -> bool:
        return is_local(self.name)

    @property
    def local_id(self) -> str:
        return self.name.removeprefix(LOCAL)


def is_local(name: str) -> bool:
    return name.startswith(LOCAL)


def split_name(name: str) -> tuple[str, str]:
    """Return the provider and the model id. A bare name such as gpt-4o has no provider."""
    provider, slash, model_id = name.partition("/")
    if not slash:
        return "", name
    return provider, model_id


def resolve(name: str) -> Endpoint:
    """Look a model up. This reads the database; calling the endpoint does not, so threads can share it."""
    if "://" in name:
        # litellm would send some providers' keys to a URL that is given as a model's name.
        raise RatchetError(
            "A model's name cannot hold a URL. The owner can add the URL as a provider in Site settings."
        )
    endpoint = _locate(name)
    price = fast_sql.first(Price, model=name)
    return replace(endpoint, price=price, adaptations=habits.adaptations(endpoint.habits_key))


def _locate(name: str) -> Endpoint:
    prefix, model_id = split_name(name)
    if is_local(name):
        return Endpoint(name, "openai/embedded")
    litellm_name = name
    if not prefix and catalog.entry(name).get("litellm_provider") == "openai":
        prefix = "openai"
        litellm_name = f"openai/{name}"
    provider = fast_sql.first(Provider, name=prefix) if "/" in name else None
    key = _key_of(provider) if provider else None
    if provider and provider.base_url:
        return Endpoint(name, f"openai/{model_id}", provider.base_url, key or NO_KEY)
    own_url = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")
    if prefix == "openai" and own_url:
        key = key or os.environ.get("OPENAI_API_KEY", "").strip()
        return Endpoint(name, litellm_name, own_url, key or NO_KEY)
    return Endpoint(name, litellm_name, key=key)


def _key_of(provider: Provider) -> str | None:
    if not provider.encrypted_key:
        return None
    return secrets.decrypt(provider.encrypted_key)
