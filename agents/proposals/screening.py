"""Put a candidate through the guards. Both loops and `propose` come through here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.db import transaction

from agents.caps import Caps
from agents.example_bank import likeness
from agents.export_secrets import Secrets
from agents.files import Files, validate
from agents.models import Agent, Audit, Proposal, Reply, Trace, Version, lineage
from agents.proposals import guards, reviewer
from agents.proposals.guards import Change, Finding, Source
from agents.skill_calls import Pinned
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.jobs.models import Job
from harness.llm.endpoints import resolve
from harness.skills.models import skill_text

CONVERSATIONS_READ = 1000
POLICY = lineage.POLICY

# The apps above register their private texts here.
private_sources: list[Callable[[Agent], Iterable[Source]]] = []


@dataclass(frozen=True)
class Shared:
    """What the rewriter saw that bears on the guards or on a proof. See the fields of `Version`."""

    feedback: tuple[str, ...] = ()
    exchanges: tuple[str, ...] = ()
    learned_from: tuple[str, ...] = ()

    @classmethod
    def with_writer_of(cls, version: Version) -> "Shared":
        return cls(
            tuple(version.shared_feedback), tuple(version.shared_exchanges), tuple(version.learned_from)
        )

    def plus(self, feedback: Iterable[str]) -> "Shared":
        return replace(self, feedback=tuple(dict.fromkeys([*self.feedback, *feedback])))


NOTHING_SHARED = Shared()


@dataclass(frozen=True)
class Screening:
    findings: list[Finding] = field(default_factory=list)
    review: str = ""
    shared: Shared = NOTHING_SHARED

    def blocks(self, margin: float | None) -> bool:
        return _blocks(self.findings, margin)

    def for_the_rewriter(self) -> list[dict[str, str]]:
        """Once any private text is involved, no span is repeated, since any might hold some."""
        if any(finding.guard in guards.PRIVATE for finding in self.findings):
            return [{"guard": guard} for guard in dict.fromkeys(finding.guard for finding in self.findings)]
        return [{"guard": f.guard, "text": f.text, "reason": f.reason} for f in self.findings]


@dataclass(frozen=True)
class Idea:
    hypothesis: str
    files: Files
    screening: Screening = field(default_factory=Screening)


def _sources(agent: Agent) -> Iterator[Source]:
    for name in ("live-judge", "agent-evaluation"):
        yield Source("the judge's skill", rubric=skill_text(name), wording_only=True)
    messages = agent.replies.order_by("-pk").values_list("message", flat=True)[:CONVERSATIONS_READ]
    # A rewriter may have been shown the worst of a sample from anywhere in a file of logs.
    sampled = Reply.objects.filter(log_import__in=agent.log_imports.all(), composite__isnull=False)
    worst = sampled.order_by("composite").values_list("message", flat=True)[:CONVERSATIONS_READ]
    for message in dict.fromkeys([*messages, *worst]):
        yield Source("a live conversation", message[:4000])
    for source in private_sources:
        yield from source(agent)


def held_out(agent: Agent) -> set[str]:
    """The `likeness` of the input of each validation and holdout case, which no rewriter may see."""
    found = (case for source in private_sources for case in source(agent) if not case.is_train)
    return {likeness(text) for case in found for text in (case.statement, case.input)}


def _change(parent: Version, files: Files, origin: str, shared: Shared = NOTHING_SHARED) -> Change:
    agent = parent.agent
    return Change(
        parent.files,
        files,
        sources=lambda: _sources(agent),
        dimensions=[dimension["name"].replace("_", " ") for dimension in agent.settings.dimensions],
        secrets=list(Secrets(agent).named.values()),
        most_growth=agent.settings.most_growth,
        references="\n".join(agent.references.values_list("text", flat=True)),
        examples_from_train=origin in Version.BY_THE_OPTIMIZER,
        shared=shared.feedback,
    )


def _blocks(findings: list[Finding], margin: float | None) -> bool:
    """With a margin, a much shorter prompt is what is being tested, so its shrinkage is only a warning."""
    return any(not margin or finding.guard != "shrinkage" for finding in findings)


def screen(
    parent: Version,
    files: Files,
    origin: str,
    job: Job | None = None,
    *,
    margin: float | None = None,
    shared: Shared = NOTHING_SHARED,
) -> Screening:
    """This may call a model, so keep it outside transactions."""
    agent = parent.agent
    validate(files)
    if not agent.settings.guards:
        return Screening(shared=shared)
    change = _change(parent, files, origin, shared)
    model = _review_model(agent, job)
    findings = guards.inspect(change)
    if _blocks(findings, margin) or not model or not reviewer.has_work(change):
        return Screening(findings, shared=shared)
    if Caps(agent, job).refusal():
        return Screening(findings, "not reviewed", shared)
    remarks, calls = reviewer.review(resolve(model), skill_text("rewrite-review"), change)
    Trace.record(calls, Trace.Role.REVIEWER, agent, job)
    if remarks is None:
        return Screening(findings, "not reviewed", shared)
    return Screening(findings + remarks, "reviewed", shared)


def _review_model(agent: Agent, job: Job | None) -> str:
    """The optimizer model comes first, since it has seen the prompt already and the judge never should."""
    if job:
        pinned = Pinned.read(job.params).optimizer_model
        if pinned:
            return pinned
    return agent.model_for("optimizer") or agent.model_for("judge")


def note(version: Version, screening: Screening) -> None:
    found = [asdict(finding) for finding in screening.findings]
    new = [finding for finding in found if finding not in version.findings]
    version.findings = [*version.findings, *new]
    version.review = screening.review or version.review
    version.shared_feedback = list(screening.shared.feedback) or version.shared_feedback
    version.shared_exchanges = list(screening.shared.exchanges) or version.shared_exchanges
    version.learned_from = list(screening.shared.learned_from) or version.learned_from
    names = ("findings", "review", "shared_feedback", "shared_exchanges", "learned_from")
    Version.objects.filter(pk=version.pk).update(**{name: getattr(version, name) for name in names})


def warn(agent: Agent, previous: Version | None, **signal: Any) -> None:
    """A version that was saved, imported or merged directly gets the same findings, as warnings."""
    version = agent.current
    direct = (Version.Origin.EDITED, Version.Origin.IMPORTED, Version.Origin.MERGED)
    if version.origin not in direct or hasattr(version, "proposal"):
        return
    if version.parent and agent.decisions.filter(version=version).count() == 1:
        note(version, Screening(warnings(version.parent, version.files)))


def warnings(parent: Version, files: Files) -> list[Finding]:
    if not parent.agent.settings.guards:
        return []
    return guards.inspect(_change(parent, files, Version.Origin.EDITED))


@transaction.atomic
def attach(proposal: Proposal, screening: Screening) -> None:
    """A finding blocks a proposal that still waits, unless a person has overridden the guards."""
    note(proposal.candidate, screening)
    if _blocks(screening.findings, proposal.margin):
        waiting = Proposal.objects.filter(pk=proposal.pk, state=Proposal.State.PENDING, override="")
        waiting.update(state=Proposal.State.BLOCKED)
        proposal.refresh_from_db(fields=["state"])


@transaction.atomic
def submit(
    parent: Version,
    idea: Idea,
    origin: str,
    *,
    margin: float | None = None,
    all_cases: bool = False,
    author: str = "",
) -> Proposal:
    proposal = Proposal.submit(parent.agent, idea.files, origin, idea.hypothesis, parent, author)
    proposal.margin = margin
    proposal.all_cases = all_cases
    proposal.save(update_fields=["margin", "all_cases"])
    attach(proposal, idea.screening)
    return proposal


def propose(parent: Version, files: Files, hypothesis: str, author: str = "") -> Proposal:
    """A person's own change."""
    origin = Version.Origin.PROPOSED
    return submit(parent, Idea(hypothesis, files, screen(parent, files, origin)), origin, author=author)


def save_or_propose(parent: Version, files: Files, note: str, user: Any) -> Version | Proposal:
    """Only an approver's edit goes straight into use."""
    if access_of(user) < Access.APPROVER:
        return propose(parent, files, note, user.get_username())
    return parent.agent.save_edit(parent, files, user.get_username(), note)


def may_go_unattended(proposal: Proposal, judge_model: str) -> bool:
    agent = proposal.agent
    candidate = proposal.candidate
    clean = not candidate.findings and candidate.review != "not reviewed" and not candidate.shared_feedback
    return (
        agent.settings.unattended
        and proposal.is_pending
        and clean
        and not Audit.why_distrusted(agent, judge_model)
    )
