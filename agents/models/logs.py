from django.db import models
from django.utils.timezone import now

from agents.models.agent import Agent
from harness.text import count


class LogImport(models.Model):
    """One file of logs, and what came of it so far. It is saved with each batch, so an import can go on from here."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="log_imports")
    name = models.CharField(max_length=255)
    is_masked = models.BooleanField(default=False)
    # The number of the version that made the replies which name none, if a person said.
    credited_to = models.PositiveIntegerField(null=True)
    added = models.PositiveIntegerField(default=0)
    known = models.PositiveIntegerField(default=0)
    unreadable = models.PositiveIntegerField(default=0)
    # The first few unreadable records, in words, and the names of the fields that were not kept.
    problems = models.JSONField(default=list)
    unused = models.JSONField(default=list)
    # Its records hold one turn each, so each reply's history is put together once all are in.
    joins_turns = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        parts = [f"Added {count(self.added, 'reply', 'replies')} from {self.name}."]
        if self.known:
            parts.append(f"{count(self.known, 'was', 'were')} there already.")
        if self.unreadable:
            parts.append(f"{count(self.unreadable, 'record')} could not be read.")
        return " ".join(parts)

    @property
    def notes(self) -> list[str]:
        """All that did not come in as it was."""
        notes = list(self.problems)
        if self.unreadable > len(self.problems):
            notes.append(f"And {self.unreadable - len(self.problems):,} more that could not be read.")
        if self.unused:
            notes.append(f"Not kept: {', '.join(self.unused)}.")
        if any(name.rpartition(".")[2] == "tools" for name in self.unused):
            notes.append(
                "For a replay to offer the tools as your app does, give the version their specs (--tool-specs)."
            )
        if self.is_masked and self.known:
            notes.append(
                "Replies that were there already stay as they are, masked or not. To mask them, remove their import "
                "on the Logs page and import this again, or use --replace."
            )
        return notes

    @property
    def records_read(self) -> int:
        return self.added + self.known + self.unreadable
