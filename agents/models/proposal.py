from django.db import models, transaction
from django.dispatch import Signal
from django.urls import reverse
from django.utils.timezone import now

from agents.files import Files
from agents.models.agent import Agent
from agents.models.version import Version
from harness.errors import NeedsConfirmation, RatchetError

UNMEASURED = "This change has not been measured."
# Sent with `proposal`, inside the transaction that approves it.
approved = Signal()
# Sent with `proposal` and `actor`, with the agent locked. The receiver gives the candidate its traffic.
approved_for_trial = Signal()
# Sent with `proposal`. A receiver returns why its evidence no longer holds, if it does not.
checking = Signal()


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
    hypothesis = models.TextField(blank=True)
    verdict = models.CharField(max_length=10, default="unproven")
    headline = models.TextField(default=UNMEASURED)
    # For a rewrite from live traffic: how many scores its parent had.
    scores_seen = models.PositiveIntegerField(null=True)
    # Why a person let it past the guards.
    override = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="replacements")
    decided_by = models.CharField(max_length=150, blank=True)
    decided_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("proposal", args=[self.pk])

    @classmethod
    def numbered(cls, pk: int) -> "Proposal":
        proposal = cls.objects.filter(pk=pk).first()
        if proposal:
            return proposal
        pending = cls.objects.filter(state="pending").values_list("pk", flat=True)
        waiting = ", ".join(map(str, pending[:20]))
        raise RatchetError(f"There is no proposal {pk}. Waiting for a decision: {waiting or 'none'}.")

    @classmethod
    def submit(
        cls, agent: Agent, files: Files, origin: str, hypothesis: str, parent: Version | None = None
    ) -> "Proposal":
        """Propose these files in place of a version: the current one, unless another is given."""
        parent = parent or agent.current
        if files == parent.files:
            raise RatchetError(f"That is the same as {parent}, so there is nothing to propose.")
        with transaction.atomic():
            candidate = agent.add_candidate(files, parent, origin, hypothesis)
            return cls.objects.create(agent=agent, candidate=candidate, parent=parent, hypothesis=hypothesis)

    @property
    def is_pending(self) -> bool:
        return self.state == self.State.PENDING

    @property
    def label(self) -> str:
        if self.headline.endswith(UNMEASURED):
            return "unmeasured"
        return self.verdict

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
    def why_stale(self) -> str:
        if not self.is_pending:
            return ""
        if self.parent_id != self.agent.current_version_id:
            current = self.agent.current
            return f"This was made from {self.parent}, but {current} is now current, and the two have not been compared."
        for _, reason in checking.send(Proposal, proposal=self):
            if reason:
                return reason
        return ""

    @property
    def is_safe(self) -> bool:
        return self.verdict == "proven" and not self.why_stale

    def approve(self, actor: str, *, confirmed: bool = False) -> Version:
        with transaction.atomic():
            if self._still_open(self.State.APPROVED):
                if not confirmed:
                    self._check_approval()
                self._close(self.State.APPROVED, actor)
                note = f"Proposal {self.pk}, {self.label}."
                self.agent.make_current(self.candidate, "approved", actor, note)
                approved.send(Proposal, proposal=self)
        return self.candidate

    def approve_for_trial(self, actor: str, *, confirmed: bool = False) -> Version:
        with transaction.atomic():
            if self._still_open(self.State.APPROVED):
                if self.verdict == "worse" and not confirmed:
                    raise NeedsConfirmation(f"This proposal is worse. {self.headline}")
                self._close(self.State.APPROVED, actor)
                self.candidate.take_number()
                approved_for_trial.send(Proposal, proposal=self, actor=actor)
        return self.candidate

    def _check_approval(self) -> None:
        reason = self.why_stale
        if reason:
            raise NeedsConfirmation(reason)
        if self.verdict != "proven" and not self.is_correction:
            raise NeedsConfirmation(f"This proposal is {self.verdict}. {self.headline}")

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

    def replace(self, files: Files, origin: str, hypothesis: str, actor: str) -> "Proposal":
        """Close this proposal in favour of a new one, made against the current version."""
        with transaction.atomic():
            if not self._still_open(self.State.REPLACED):
                raise RatchetError(f"Proposal {self.pk} has already been replaced by a newer one.")
            successor = Proposal.submit(self.agent, files, origin, hypothesis)
            successor.replaces = self
            successor.save(update_fields=["replaces"])
            self._close(self.State.REPLACED, actor)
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
        self.save(update_fields=["state", "decided_by", "decided_at", "reason"])
