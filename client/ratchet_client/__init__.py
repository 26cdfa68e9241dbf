"""Get an agent's prompt from Ratchet and report its replies, and keep working while Ratchet is down."""

from ratchet_client.client import Client
from ratchet_client.outbox import Stats
from ratchet_client.prompt import Prompt
from ratchet_client.prompt_source import PromptUnavailable

__all__ = ["Client", "Prompt", "PromptUnavailable", "Stats"]
