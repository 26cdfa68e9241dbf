"""Make, measure and decide proposals."""

from django.db import transaction
from django.http import HttpRequest
from ninja import Query
from pydantic import Field

from agents import files as version_files
from agents.files import MESSAGE_TEMPLATE, PROMPT, Files
from agents.live import trials
from agents.models import Proposal, Version
from benchmarks import start
from benchmarks.api import find
from benchmarks.api.jobs import JobDetail, StartJob, job_detail
from benchmarks.api.proposal_schemas import ProposalDetail, ProposalSummary, proposal_detail, proposal_summary
from benchmarks.api.routing import Routes
from benchmarks.api.schemas import AgentName, Body, Failure, Out, Page, Paging, ProposalState
from benchmarks.cases.models import Benchmark
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.secrets import unscrub
from harness.web import actor

router = Routes(tags=["proposals"])


class ProposalQuery(Paging):
    agent: AgentName | None = None
    state: ProposalState | None = None


class NewProposal(StartJob):
    """What is left out stays as in the current version."""

    prompt: str | None = None
    named_prompts: dict[str, str] = {}
    message_template: str | None = None
    model: str | None = None
    hypothesis: str = Field(default="", max_length=2000)
    """Why this should be better."""
    benchmark: str | None = None
    """Without it, the proposal is not measured."""
    margin: float | None = None
    """Test whether it is as good: whether it loses less than this, out of 100."""
    all_cases: bool = False
    """It was not written from the cases, so test it on all of them."""


class Proposed(Out):
    proposal: ProposalDetail
    job: JobDetail | None
    """Null if no benchmark was named, or the guards blocked the change."""


class StartMeasuring(StartJob):
    benchmark: str


class Approval(Body):
    trial: bool = False
    """Give it a share of live traffic, and leave the current version in place."""
    margin: float | None = None
    """For a trial: promote it once it is shown to lose less than this, out of 100."""
    confirm: bool = False
    current_version: int | None = None
    """If it is given, `confirm` counts only while this version is current."""


class Approved(Out):
    proposal: ProposalDetail
    warnings: list[str]


class Rejection(Body):
    reason: str = Field(default="", max_length=2000)


@router.get("/proposals", response=Page[ProposalSummary])
def list_proposals(request: HttpRequest, query: Query[ProposalQuery]) -> Page[ProposalSummary]:
    """The newest first."""
    proposals = Proposal.for_lists()
    if query.agent:
        proposals = proposals.filter(agent=find.agent(query.agent))
    if query.state:
        proposals = proposals.filter(state=query.state)
    return Page[ProposalSummary].of(proposals, query, proposal_summary)


@router.get("/proposals/{int:id}", response=ProposalDetail)
def show_proposal(request: HttpRequest, id: int) -> ProposalDetail:
    return proposal_detail(find.proposal(id))


@router.post("/agents/{slug:agent}/proposals", response=Proposed)
def propose(request: HttpRequest, agent: str, body: NewProposal) -> Proposed:
    """Propose a change, and measure it. While the same proposal is still open, that one is returned."""
    owner = find.agent(agent)
    budget = body.budget.as_budget()
    if budget and not body.benchmark:
        raise RatchetError("A budget does nothing without a benchmark.")
    proposal, job = start.propose(
        owner,
        _files_of(body, owner.current),
        body.hypothesis,
        body.benchmark,
        margin=body.margin,
        all_cases=body.all_cases,
        budget=budget,
        once=True,
        author=actor(request),
    )
    return Proposed(proposal=proposal_detail(proposal), job=job_detail(job) if job else None)


def _files_of(body: NewProposal, current: Version) -> Files:
    if body.prompt is not None and not body.prompt.strip():
        raise RatchetError("The prompt is empty. Leave it out to keep the current one.")
    texts = {PROMPT: body.prompt, MESSAGE_TEMPLATE: body.message_template}
    texts |= {version_files.prompt_path(name): text for name, text in body.named_prompts.items()}
    files: Files = current.files
    for path, text in texts.items():
        if text is not None:
            restored = unscrub(text, current.files.get(path, ""), current.agent.secret_values)
            files = version_files.with_file(files, path, restored)
    if body.model is not None and body.model.strip() != current.model:
        files = version_files.with_model(files, body.model)
    return files


@router.post("/proposals/{int:id}/measure", response=JobDetail)
def measure_proposal(request: HttpRequest, id: int, body: StartMeasuring) -> JobDetail:
    """For one that has no verdict yet. If it is being measured, that job is returned."""
    proposal = find.proposal(id)
    benchmark = Benchmark.named(proposal.agent, body.benchmark)
    return job_detail(start.challenge_once(proposal, benchmark, body.budget.as_budget()))


@router.post("/proposals/{int:id}/approve", response={200: Approved, 409: Failure})
@needs(Access.APPROVER)
def approve_proposal(request: HttpRequest, id: int, body: Approval = Approval()) -> Approved:
    """Make it current, or put it on trial. What the page would ask first is a 409, until `confirm` is true."""
    if body.margin is not None and not body.trial:
        raise RatchetError('A margin does nothing without "trial": true.')
    proposal = find.proposal(id)
    agent = proposal.agent
    with transaction.atomic():
        agent.lock()
        previous = agent.current
        is_sure = body.confirm and body.current_version in (None, previous.number)
        if body.trial:
            proposal.approve_for_trial(actor(request), confirmed=is_sure, margin=body.margin)
        else:
            proposal.approve(actor(request), confirmed=is_sure)
    approved = find.proposal(id)
    warnings = [] if body.trial else trials.consequences(approved.agent, previous)
    return Approved(proposal=proposal_detail(approved), warnings=warnings)


@router.post("/proposals/{int:id}/reject", response=ProposalDetail)
@needs(Access.APPROVER)
def reject_proposal(request: HttpRequest, id: int, body: Rejection = Rejection()) -> ProposalDetail:
    """The optimizer will not offer this change again."""
    proposal = find.proposal(id)
    proposal.reject(actor(request), body.reason.strip())
    return proposal_detail(proposal)
