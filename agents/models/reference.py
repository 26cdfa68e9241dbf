from django.db import models

from agents.models.agent import Agent
from harness.errors import RatchetError
from harness.text import UNSTORABLE, check_size, decode, storable

LARGEST = 2 * 2**20
MOST = 20


class Reference(models.Model):
    """A document that the optimizer may draw knowledge from. The agent itself never sees it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="references")
    name = models.CharField(max_length=255)
    text = models.TextField()

    class Meta:
        ordering = ["name"]

    @classmethod
    def attach(cls, agent: Agent, name: str, data: bytes) -> None:
        check_size(len(data), LARGEST, name)
        text = decode(data, name)
        if UNSTORABLE.search(text) or text.startswith("%PDF"):
            raise RatchetError(f"{name} is not plain text. Save it as text or Markdown.")
        if agent.references.exclude(name=storable(name)).count() >= MOST:
            raise RatchetError(f"An agent may have {MOST} reference documents. Remove one first.")
        agent.references.update_or_create(name=storable(name), defaults={"text": text})
