from functools import cached_property
from typing import Any

from django.db import models, transaction
from django.db.models.fields.json import KeyTextTransform
from django.urls import reverse
from django.utils.timezone import now

from agents import example_bank
from agents import files as version_files
from agents.files import EXAMPLES, MODEL, PROMPT, Example, Files
from harness.text import digest

LONGEST_LABEL = 60


class Version(models.Model):
    """An immutable set of files. Until it has a number it is a candidate."""

    class Origin(models.TextChoices):
        CREATED = "created"
        EDITED = "edited"
        PROPOSED = "proposed", "Proposed by a person"
        REWRITE = "rewrite", "Rewritten by the optimizer"
        EXAMPLES = "examples", "Examples found by the optimizer"
        FEEDBACK = "feedback", "Made from a correction"
        IMPORTED = "imported"
        MERGED = "merged"
        SEARCH = "search", "Found by the optimizer"

    BY_THE_OPTIMIZER = (Origin.REWRITE, Origin.EXAMPLES, Origin.SEARCH)

    agent = models.ForeignKey("Agent", models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(null=True)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    origin = models.CharField(max_length=12, choices=Origin)
    note = models.TextField(blank=True)
    # What people call it. It is no part of what the version holds, so it can change.
    label = models.CharField(max_length=LONGEST_LABEL, blank=True, default="")
    files = models.JSONField()
    # Files that are not text, in base64. They are carried along and never read.
    blobs = models.JSONField(default=dict)
    # For a version from another tool's workspace: what lets a second import recognise it.
    imported_as = models.CharField(max_length=32, blank=True)
    # What the guards found in its changes. For a version that was saved directly, these are warnings.
    findings = models.JSONField(default=list)
    # "reviewed", "not reviewed", or blank if there was no model to ask or nothing for it to read.
    review = models.CharField(max_length=12, blank=True)
    # What a person let its rewriter see: criteria and reasons from train cases, and the digests of live messages.
    shared_feedback = models.JSONField(default=list)
    shared_exchanges = models.JSONField(default=list)
    # Digests of the live conversations that its rewriter read anything about, and of each of their messages.
    learned_from = models.JSONField(default=list)
    digest = models.CharField(max_length=32, db_index=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"v{self.number}" if self.number else "the candidate"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A version never changes. Add a new one.")
        self.digest = self.digest_of(self.files)
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        if self.number:
            return reverse("version", args=[self.agent.name, self.number])
        return reverse("candidate", args=[self.agent.name, self.pk])

    @staticmethod
    def digest_of(files: Files) -> str:
        """Equal for files that differ only in spacing."""
        return digest({path: text.split() for path, text in files.items()})

    @property
    def prompt(self) -> str:
        return str(self.files.get(PROMPT, ""))

    @cached_property
    def own_model(self) -> str:
        """A list that leaves the files unread can annotate this, with `own_model_in`."""
        return version_files.model(self.files)

    @staticmethod
    def own_model_in(files_field: str) -> KeyTextTransform:
        return KeyTextTransform(MODEL, files_field)

    @property
    def model(self) -> str:
        """What it runs on today."""
        return self.own_model or self.agent.agent_model

    @cached_property
    def shown_files(self) -> Files:
        """The files for a page: a secret that was pasted into one is hidden."""
        return {path: self.agent.hide(text) for path, text in self.files.items()}

    @property
    def shown_findings(self) -> list[dict[str, Any]]:
        return list(self.agent.hide(self.findings))

    @property
    def shown_shared_feedback(self) -> list[str]:
        return list(self.agent.hide(self.shared_feedback))

    def finding_lines(self) -> list[str]:
        lines = []
        for finding in self.shown_findings:
            line = f"  {finding['guard']}: {finding['reason']}"
            if finding["text"]:
                line += f" “{finding['text']}”"
            lines.append(line)
        return lines

    @property
    def ignores_prompt(self) -> bool:
        return "{{AGENTS_MD}}" not in version_files.config(self.files).get("system_prompt", "{{AGENTS_MD}}")

    @property
    def shown_prompt(self) -> str:
        return self.shown_files.get(PROMPT, "")

    @property
    def shown_named_prompts(self) -> dict[str, str]:
        return version_files.named_prompts(self.shown_files)

    @property
    def shown_other_files(self) -> Files:
        """All but the prompts, the examples and the model."""
        shown = self.shown_files
        if self.nearest:
            shown = example_bank.without_bank(shown)
        return {
            path: text
            for path, text in shown.items()
            if path not in (EXAMPLES, MODEL) and not version_files.is_prompt(path)
        }

    @property
    def shown_examples(self) -> list[Example]:
        return version_files.examples(self.shown_files)

    @property
    def examples(self) -> list[Example]:
        return version_files.examples(self.files)

    @property
    def nearest(self) -> example_bank.Settings | None:
        return example_bank.settings(self.files)

    @property
    def shown_label(self) -> str:
        return str(self.agent.hide(self.label))

    @property
    def title(self) -> str:
        """Its number, with its label if it has one."""
        if self.label:
            return f"{self} “{self.shown_label}”"
        return str(self)

    @transaction.atomic
    def set_label(self, label: str, actor: str) -> None:
        """A blank one removes it."""
        self.agent.lock()
        label = self.agent.hide(label)[:LONGEST_LABEL]
        if Version.objects.filter(pk=self.pk).exclude(label=label).update(label=label):
            note = f"{self} is “{label}”." if label else f"{self} has no label."
            self.agent.log("labelled a version", actor, note)
        self.label = label

    def take_number(self) -> None:
        """Call with the agent locked. Versions are never deleted, so a number is never reused."""
        Version.objects.filter(pk=self.pk, number=None).update(number=self.agent.last_number() + 1)
        self.refresh_from_db(fields=["number"])
