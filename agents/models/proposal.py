from functools import cached_property
from typing import Any

from django.db import models, transaction
from django.dispatch import Signal
from django.urls import reverse
from django.utils.timezone import now

from agents.files import Files
from agents.merging import Settlement
from agents.models import approvals, authors, lineage
from agents.models.agent import Agent
from agents.models.fields import margin_field
from agents.models.version import Version
from harness.errors import RatchetError
from harness.stats import margins
from harness.stats.intervals import PASSING, label_of

UNMEASURED = "This change has not been measured."
# Sent with `proposal`, inside the transaction that approves it.
approved = Signal()
# Sent with `proposal` and `actor`, with the agent locked. The receiver gives the candidate its traffic.
approved_for_trial = Signal()
# Sent with `proposal`. A receiver returns why its evidence no longer holds, if it does not.
checking = Signal()
# What the receivers of `checking` read, as lookups, so that a list can fetch it for all its rows at once.
evidence: list["models.Prefetch[Any]"] = []


class Proposal(models.Model):
    """A candidate that waits for a decision. Whoever measures it writes the verdict and the headline."""

    class State(models.TextChoices):
        PENDING = "pending"
        BLOCKED = "blocked"
        APPROVED = "approved"
        REJECTED = "rejected"
        REPLACED = "replaced"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="proposals")
    candidate = models.OneToOneField(Version, models.CASCADE, related_name="proposal")
    parent = models.ForeignKey(Version, models.CASCADE, related_name="+")
    # What it became, if it had to be merged with a newer version than its parent.
    merged = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    # A person's name, or what wrote it for them. Show `written_by`, since this may be blank.
    author = models.CharField(max_length=200, blank=True, default="")
    hypothesis = models.TextField(blank=True)
    margin = margin_field()
    # Its author says that it was not written from a benchmark's cases, so all of them can test it.
    all_cases = models.BooleanField(default=False)
    verdict = models.CharField(max_length=10, default="unproven")
    likely = models.BooleanField(default=False)
    headline = models.TextField(default=UNMEASURED)
    # For a rewrite from live traffic: how many scores its parent had.
    scores_seen = models.PositiveIntegerField(null=True)
    # Why a person let it past the guards.
    override = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="replacements")
    decided_by = models.CharField(max_length=150, blank=True)
    decided_at = models.DateTimeField(null=True)
    # Why it was rejected; or, if it was approved, why its verdict no longer held by then.
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("proposal", args=[self.pk])

    @classmethod
    def visible(cls) -> "models.QuerySet[Proposal]":
        return cls.objects.filter(agent__deleted_at=None)

    @classmethod
    def for_lists(cls) -> "models.QuerySet[Proposal]":
        """With what each one's label and author need."""
        listed = cls.visible().select_related("agent").prefetch_related(*evidence)
        return listed.annotate(written_by=authors.SHOWN)  # type: ignore[no-redef]

    @classmethod
    def numbered(cls, pk: int) -> "Proposal":
        proposal = cls.visible().filter(pk=pk).first()
        if proposal:
            return proposal
        pending = cls.visible().filter(state="pending").values_list("pk", flat=True)
        waiting = ", ".join(map(str, pending[:20]))
        raise RatchetError(f"There is no proposal {pk}. Waiting for a decision: {waiting or 'none'}.")

    @classmethod
    @transaction.atomic
    def submit(
        cls,
        agent: Agent,
        files: Files,
        origin: str,
        hypothesis: str,
        parent: Version | None = None,
        author: str = "",
    ) -> "Proposal":
        """Propose these files in place of a version: the current one, unless another is given."""
        parent = parent or agent.current
        if files == parent.files:
            raise RatchetError(f"That is the same as {parent}, so there is nothing to propose.")
        candidate = agent.add_candidate(files, parent, origin, hypothesis)
        return agent.proposals.create(
            candidate=candidate, parent=parent, hypothesis=hypothesis, author=author
        )

    @cached_property
    def written_by(self) -> str:
        return str(Proposal.objects.values_list(authors.SHOWN, flat=True).get(pk=self.pk))

    @property
    def is_pending(self) -> bool:
        return self.state == self.State.PENDING

    @property
    def label(self) -> str:
        if self.headline.endswith(UNMEASURED):
            return "unmeasured"
        was_stale = self.state == self.State.APPROVED and self.reason
        if self.verdict in PASSING and (was_stale or self._is_overtaken or self.why_stale):
            return "outdated"
        return self.finding

    @property
    def finding(self) -> str:
        return label_of(self.verdict, likely=self.likely)

    @property
    def version(self) -> Version:
        """What its approval put in use."""
        return self.merged or self.candidate

    @property
    def is_on_trial(self) -> bool:
        return self.agent.trials.filter(version=self.version, state="running").exists()

    @property
    def is_correction(self) -> bool:
        return self.candidate.origin == Version.Origin.FEEDBACK and self.label == "unmeasured"

    @property
    def is_blocked(self) -> bool:
        return self.state == self.State.BLOCKED

    @property
    def is_open(self) -> bool:
        return self.is_pending or self.is_blocked

    @property
    def _is_overtaken(self) -> bool:
        return self.is_pending and self.parent_id != self.agent.current_version_id

    @property
    def why_stale(self) -> str:
        if not self.is_pending:
            return ""
        if self._is_overtaken:
            current = self.agent.current
            return f"This was made from {self.parent}, but {current} is now current, and the two have not been compared."
        for _, reason in checking.send(Proposal, proposal=self):
            if reason:
                return reason
        return ""

    @property
    def is_safe(self) -> bool:
        return self.verdict in PASSING and not self.why_stale

    @transaction.atomic
    def approve(
        self, actor: str, *, confirmed: bool = False, settlement: Settlement | None = None
    ) -> Version:
        """Make it current, merged with whatever has changed since it was made. One that is on trial ends its trial."""
        is_open = self._still_open(self.State.APPROVED)
        if not is_open and self.version == self.agent.current:
            return self.version
        if not is_open:
            approvals.refuse_unless_on_trial(self)
        version = lineage.brought_up_to_date(self.version, self.agent.current, settlement)
        if not confirmed:
            approvals.ask_first(self, version)
        self._close_as(version, actor)
        note = f"Proposal {self.pk}, {self.label}. {self.reason}".strip()
        self.agent.make_current(version, "approved", actor, note)
        approved.send(Proposal, proposal=self)
        return version

    @transaction.atomic
    def approve_for_trial(
        self,
        actor: str,
        *,
        confirmed: bool = False,
        settlement: Settlement | None = None,
        margin: float | None = None,
    ) -> Version:
        """The trial takes the proposal's own margin, unless it is given one."""
        margins.validate(margin)
        if not self._still_open(self.State.APPROVED):
            approvals.refuse_unless_on_trial(self)
            return self.version
        version = lineage.brought_up_to_date(self.candidate, self.agent.current, settlement)
        if not confirmed:
            approvals.ask_before_trial(self, version)
        self._close_as(version, actor)
        if margin:
            self.margin = margin
            self.save(update_fields=["margin"])
        version.take_number()
        approved_for_trial.send(Proposal, proposal=self, actor=actor)
        return version

    def _close_as(self, version: Version, actor: str) -> None:
        reason = self.why_stale or self.reason
        if version != self.version:
            self.merged = version
            reason = f"It was merged with {self.agent.current}, and was not measured in that form."
        self._close(self.State.APPROVED, actor, reason)

    @transaction.atomic
    def unblock(self, actor: str, reason: str) -> None:
        """Override the guards. The findings stay on the candidate, so it never goes ahead unattended."""
        if not reason.strip():
            raise RatchetError("Say why the findings are wrong, or do not matter here.")
        self.agent.lock()
        self.refresh_from_db()
        if not self.is_blocked:
            raise RatchetError(f"Proposal {self.pk} is {self.state}, so there is nothing to override.")
        self.state = self.State.PENDING
        self.override = f"{actor}: {reason.strip()}"
        self.save(update_fields=["state", "override"])
        note = f"Proposal {self.pk}. {reason.strip()}"
        self.agent.decisions.create(
            action="overrode the guards", version=self.candidate, actor=actor, note=note
        )

    def refuse_if_blocked(self) -> None:
        if self.is_blocked:
            raise RatchetError(
                f"The guards blocked proposal {self.pk}. Edit it, or override them on its page "
                f"or with `ratchet override {self.pk} --reason TEXT`."
            )

    def reject(self, actor: str, reason: str = "") -> None:
        with transaction.atomic():
            if self._still_open(self.State.REJECTED):
                self._close(self.State.REJECTED, actor, reason)
                note = f"Proposal {self.pk}. {reason}".strip()
                self.agent.decisions.create(action="rejected", version=self.candidate, actor=actor, note=note)
            elif reason and reason != self.reason:
                raise RatchetError(
                    f"Proposal {self.pk} was already rejected by {self.decided_by}, for another reason."
                )

    def replace(
        self,
        files: Files,
        origin: str,
        hypothesis: str,
        actor: str,
        parent: Version | None = None,
        author: str = "",
    ) -> "Proposal":
        """Close this in favour of a new one: against the current version and by the same author, unless told."""
        with transaction.atomic():
            if not self._still_open(self.State.REPLACED):
                raise RatchetError(f"Proposal {self.pk} has already been replaced by a newer one.")
            successor = Proposal.submit(
                self.agent, files, origin, hypothesis, parent, author or self.written_by
            )
            successor.replaces = self
            successor.margin = self.margin
            # An edit is made with the cases in view.
            successor.all_cases = self.all_cases and origin != Version.Origin.EDITED
            successor.save(update_fields=["replaces", "margin", "all_cases"])
            self._close(self.State.REPLACED, actor)
            self.agent.log("replaced a proposal", actor, f"Proposal {self.pk}, by proposal {successor.pk}.")
        return successor

    def _still_open(self, wanted: str) -> bool:
        """False if it is already as wanted, so that doing a thing twice does nothing twice."""
        self.agent.lock()
        self.refresh_from_db()
        if wanted == self.State.APPROVED:
            self.refuse_if_blocked()
        if self.state not in (self.State.PENDING, self.State.BLOCKED, wanted):
            raise RatchetError(f"Proposal {self.pk} was already {self.state} by {self.decided_by}.")
        return self.state != wanted

    def _close(self, state: str, actor: str, reason: str = "") -> None:
        self.state = state
        self.decided_by = actor
        self.decided_at = now()
        self.reason = reason
        self.save(update_fields=["state", "decided_by", "decided_at", "reason", "merged"])
