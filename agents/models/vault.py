import re
from contextlib import suppress

from django.db import models
from django.utils.timezone import now

from agents.models.agent import Agent
from harness import secrets
from harness.errors import RatchetError
from harness.text import UNSTORABLE

SHORTEST = 4
LONGEST = 20_000


class Secret(models.Model):
    """One entry of an agent's vault."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="vault")
    name = models.CharField(max_length=100)
    encrypted = models.TextField()
    updated_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_secret_per_name")]

    @classmethod
    def store(cls, agent: Agent, name: str, value: str) -> None:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
            raise RatchetError("Name a secret like an environment variable, such as CRM_TOKEN.")
        value = value.strip()
        if not SHORTEST <= len(value) <= LONGEST or UNSTORABLE.search(value):
            raise RatchetError(f"A secret must be text of {SHORTEST} to {LONGEST:,} characters.")
        fields = {"encrypted": secrets.encrypt(value), "updated_at": now()}
        agent.vault.update_or_create(name=name, defaults=fields)
        with suppress(RatchetError):
            agent.open_vault()

    @classmethod
    def discard(cls, agent: Agent, name: str) -> None:
        secret = agent.vault.filter(name=name).first()
        if secret is None:
            raise RatchetError(f"{agent.name}'s vault has no {name}.")
        with suppress(RatchetError):
            secrets.forget(secret.value)
        secret.delete()
        with suppress(RatchetError):
            agent.open_vault()

    @property
    def value(self) -> str:
        return secrets.decrypt_vault_value(self.encrypted)

    @property
    def warning(self) -> str:
        try:
            is_ordinary = secrets.is_ordinary(self.value)
        except RatchetError as error:
            return f"{self.name} cannot be read. {error}"
        if is_ordinary:
            return (
                f"{self.name} is too ordinary to hide: a word or a short number also turns up in other text. "
                "It is hidden in the shell's output, but not in traces, pages or exports. "
                "If it must stay secret, make it longer and random."
            )
        return ""
