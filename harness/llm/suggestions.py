"""The providers that this install can call, and models of theirs to start with."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from harness.llm.models import Provider


class Models(NamedTuple):
    agent: str
    judge: str
    optimizer: str


# By provider, whose key litellm reads from <PROVIDER>_API_KEY. The agent makes most of the calls, so its model is cheap.
# The judge is another one, since a model flatters its own replies.
MODELS = {
    "openai": Models("gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol"),
    "anthropic": Models("claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5"),
    "gemini": Models("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-pro-latest"),
    "mistral": Models("mistral-small-latest", "mistral-large-latest", "mistral-large-latest"),
    "deepseek": Models("deepseek-flash", "deepseek-v4-pro", "deepseek-v4-pro"),
    "groq": Models("openai/gpt-oss-20b", "openai/gpt-oss-120b", "openai/gpt-oss-120b"),
    "xai": Models("grok-4.3", "grok-4.7", "grok-4.7"),
}
# Providers whose models are too many, or too much the user's own, to choose among.
OTHERS = ("openrouter", "azure")
OWN_URL_VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_BASE")


@dataclass(frozen=True)
class Found:
    provider: str
    # The name of the environment variable. Blank for a provider that is saved in Settings.
    variable: str = ""
    has_own_url: bool = False

    @property
    def models(self) -> Models | None:
        """Nothing is known of what a server at another URL offers."""
        if self.has_own_url or self.provider not in MODELS:
            return None
        return Models(*(f"{self.provider}/{model}" for model in MODELS[self.provider]))


def _is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())


def find_providers() -> list[Found]:
    """Those in Settings come first. As in a call, they outrank the environment."""
    found = {
        saved.name: Found(saved.name, has_own_url=bool(saved.base_url)) for saved in Provider.objects.all()
    }
    url_variable = next(filter(_is_set, OWN_URL_VARIABLES), "")
    if url_variable and not ("openai" in found and found["openai"].has_own_url):
        found["openai"] = Found("openai", url_variable, has_own_url=True)
    for provider in (*MODELS, *OTHERS):
        variable = f"{provider.upper()}_API_KEY"
        if _is_set(variable):
            found.setdefault(provider, Found(provider, variable))
    return list(found.values())
