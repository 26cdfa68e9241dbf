import json
import re
import secrets
from collections import Counter
from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.timezone import now

from agents.models.agent import Agent
from agents.models.live import Period
from agents.models.logs import LogImport
from agents.models.trace import Trace
from agents.models.version import Version
from harness.secrets import decrypt_bytes, encrypt_bytes, in_free_text, scrub, scrub_all
from harness.text import digest

LONGEST_KEY = 200
LOGGED = "log:"
# Keys that Ratchet makes up, such as "opening:" and a digest. They tell a person nothing.
_MADE_UP_KEY = re.compile(
    r"""
      opening: [0-9a-f]{32}
    | log: (alone: | opening: | trace-)? [0-9a-f]{32}
    | (chat | slack) : .*
    """,
    re.VERBOSE,
)


def logged_key(key: str) -> str:
    """A conversation from a log or a trace is kept apart from a live one of the same name, which may be on trial."""
    if len(LOGGED + key) > LONGEST_KEY:
        return LOGGED + masked_key(key)
    return LOGGED + key


def masked_key(key: str) -> str:
    """In place of a key that is itself personal, such as an e-mail address."""
    return digest(key)


class Conversation(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="conversations", db_index=False)
    key = models.CharField(max_length=LONGEST_KEY)
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    # When its first version was drawn. Trials compare conversations of the same period only.
    # None if chance did not choose its prompt, as in a log or after a fallback. Then no trial sees any of it.
    period = models.ForeignKey(Period, models.CASCADE, null=True, related_name="conversations")
    # False once it has idled or changed version: later replies are no part of a trial.
    counting = models.BooleanField(default=True)
    last_reply_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_conversation_per_key")]

    @property
    def name(self) -> str:
        """What the app or the log called it. Empty if they gave it no name."""
        return "" if _MADE_UP_KEY.fullmatch(self.key) else self.key.removeprefix(LOGGED)

    @property
    def is_guessed(self) -> bool:
        """Its replies were put together only because they opened with the same words."""
        return self.key.removeprefix(LOGGED).startswith("opening:")


# Notes by whose words stored replies are known. The second is only how its note starts.
ABANDONED = "The client left before the reply was complete."
FALLBACK = "The fallback model answered, so this counts as a failure of the version."
ONLY_TOOLS = "It only calls tools. The reply that follows their results is the one scored."
NOT_CHOSEN = "It was imported, and has not been in a sample to score."


def new_reply_id() -> str:
    return f"chatcmpl-{secrets.token_hex(12)}"


def was_given(state: str, note: str) -> bool:
    """Whether the user got all of a reply, so that it is part of the conversation."""
    return state != Reply.State.FAILED or note.startswith(FALLBACK)


class Reply(models.Model):
    """One live reply. Those that wait for a score are also the scoring queue."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SCORED = "scored"
        UNSCORED = "unscored"
        SKIPPED = "skipped"
        FAILED = "failed"

    class Source(models.TextChoices):
        LIVE = "live"
        LOG = "log"
        TRACE = "trace"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="replies")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="replies")
    # None for a log or a trace that names no version, and for a reply made from a client's fallback prompt.
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="replies")
    source = models.CharField(max_length=5, choices=Source, default=Source.LIVE)
    log_import = models.ForeignKey(
        LogImport, models.SET_NULL, null=True, related_name="replies", db_index=False
    )
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="replies")
    judge_trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="judged_replies")
    # Ours, or the one that the user's own code reported.
    public_id = models.CharField(max_length=200, default=new_reply_id)
    # Who was answered, by the app's own name for them. None if it gave none, which keeps it out of the index.
    user = models.CharField(max_length=LONGEST_KEY, null=True, blank=True)  # noqa: DJ001
    counts = models.BooleanField()
    # All that the judge is shown. The version's prompt and examples are in the trace alone.
    context = models.JSONField(default=list)
    message = models.TextField(blank=True)
    text = models.TextField(blank=True)
    tool_calls = models.JSONField(default=list)
    vars = models.JSONField(default=dict)
    # Those five fields as they really were, encrypted, if the vault hid any of them. Only until it is scored.
    sealed = models.BinaryField(null=True)
    created_at = models.DateTimeField(default=now)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    # Why it has no score.
    note = models.TextField(blank=True)
    # The judge's answer, between being given and being saved as a score.
    judgement = models.JSONField(default=dict)
    composite = models.FloatField(null=True)
    hand = models.CharField(max_length=20, blank=True)
    due_at = models.DateTimeField(default=now)
    tries = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "public_id"], name="one_reply_per_id")]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(state="waiting"), name="replies_waiting"),
            models.Index(
                fields=["agent", "due_at"], condition=Q(state="waiting"), name="replies_waiting_by_agent"
            ),
            models.Index(fields=["agent", "state"]),
            # The rest are for the list of replies. Their last columns let a filter pass over a reply unread.
            models.Index(fields=["agent", "created_at", "id", "composite", "state"], name="replies_by_time"),
            models.Index(fields=["version", "agent", "created_at"], name="replies_by_version"),
            models.Index(
                fields=["agent", "composite", "-id", "version", "created_at"],
                condition=Q(composite__isnull=False),
                name="replies_by_score",
            ),
            models.Index(
                fields=["agent", "user", "created_at"],
                condition=Q(user__isnull=False),
                name="replies_by_user",
            ),
            models.Index(
                fields=["log_import", "agent", "created_at"],
                condition=Q(log_import__isnull=False),
                name="replies_by_import",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("reply", args=[self.agent.name, self.pk])

    @property
    def thumbs(self) -> list[tuple[str, int]]:
        """How many thumbs "down" and how many "up", leaving out a way that has none."""
        given = Counter(feedback.thumb for feedback in self.feedback.all())
        return [(way, given[way]) for way in ("down", "up") if given[way]]

    @property
    def reason(self) -> str:
        """The judge's reason for its score, or why it has none."""
        scores = self.scores.all()
        if scores:
            return scores[0].rationale
        return self.note

    @property
    def is_unsampled(self) -> bool:
        return self.note == NOT_CHOSEN

    @property
    def origin(self) -> str:
        """Completes “This reply from ...”."""
        if self.version:
            return str(self.version)
        if self.source == self.Source.LIVE:
            return "a fallback prompt"
        return f"a {self.source}"

    def take_words(self, **fields: Any) -> None:
        """Set fields of text with secrets hidden, and keep the real text for the judge. Set the state first."""
        shown = self.agent.hide(fields)
        if "vars" in fields:
            shown["vars"] = self.agent.hide_data(fields["vars"])
        vars(self).update(shown)
        if shown != fields and self.state == self.State.WAITING:
            # A provider's key goes to no other provider.
            real = in_free_text(fields, scrub) | {"vars": scrub_all(fields.get("vars", {}))}
            self.sealed = encrypt_bytes(json.dumps(real).encode())

    def unsealed(self) -> "Reply":
        """The reply as it was given, for the judge. Never save it."""
        if not self.sealed:
            return self
        return Reply(**json.loads(decrypt_bytes(bytes(self.sealed))))

    def give_feedback(self, name: str, value: float, who: str = "", trace: Trace | None = None) -> None:
        self.feedback.update_or_create(name=name, who=who, defaults={"value": value, "trace": trace})


class StoredResponse(models.Model):
    """What a reply through /v1/responses added to its conversation, for a call that names it as the previous one."""

    reply = models.OneToOneField(Reply, models.CASCADE, related_name="+")
    previous_id = models.CharField(max_length=200, blank=True)
    # The messages, encrypted: the model must get them again as they were, with no secret hidden.
    sealed = models.BinaryField()
