"""Erase one live conversation: its replies, traces, scores and feedback."""

from typing import Any

from django.core.management import CommandParser

from agents.live import retention
from agents.models import Agent
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.text import count, storable


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "conversation", metavar="KEY", help="the conversation's key, as a reply's page shows it"
        )

    def run(self, *, agent: str, conversation: str, **options: Any) -> Outcome:
        erased = retention.erase(Agent.named(agent), storable(conversation), ACTOR)
        if not erased["conversations"]:
            return Outcome("", {"erased": erased}, failure=f"{agent} has no conversation with that key.")
        replies = count(erased["replies"], "reply", "replies")
        return Outcome(f"Erased it, with {replies}. {retention.NOT_ERASED}", {"erased": erased})
