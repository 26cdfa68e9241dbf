"""Find the themes among an agent's poor replies."""

from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from agents.caps import Caps
from agents.live import feedback_metrics
from agents.live.requests import main_message
from agents.models import Agent, Reply, ThemeMember
from agents.runtime import bank_index
from agents.themes import grouping
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.jobs.records import JobParams, JobResult
from harness.jobs.work import Interrupted, Work
from harness.llm import embeddings
from harness.llm.embeddings import Vectors
from harness.llm.endpoints import resolve
from harness.records import Record
from harness.text import count

MOST_REPLIES = 1000


@dataclass(frozen=True, kw_only=True)
class ThemeParams(JobParams):
    embedder: str


@dataclass(frozen=True, kw_only=True)
class Found(Record):
    names: list[str]
    # The ids of each one's replies, the most typical first.
    replies: list[list[int]]


def poor_replies(agent: Agent) -> QuerySet[Reply]:
    """The newest that scored under the target, or got a thumb down."""
    thumbed_down = feedback_metrics.rated(agent, is_up=False).values("reply")
    poor = agent.replies.filter(Q(composite__lt=agent.settings.target) | Q(pk__in=thumbed_down))
    return poor.order_by("-pk")[:MOST_REPLIES]


@transaction.atomic
def start(agent: Agent) -> Job:
    """Or return the job that is finding them already."""
    agent.lock()
    running = agent.jobs().filter(kind="themes", state__in=Job.ACTIVE).first()
    if running:
        return running
    if not poor_replies(agent).exists():
        raise RatchetError(f"No reply has scored under {agent.settings.target:g} or got a thumbs-down.")
    # The one that the current version's bank uses, if it has one.
    nearest = agent.current.nearest
    params = ThemeParams(embedder=nearest.embedder if nearest else embeddings.default_embedder())
    return agent.start_job("themes", f"Find themes in {agent.name}'s poor replies", params)


def run(work: Work) -> JobResult:
    agent = work.job.agent
    assert agent
    found = Found.read(work.step("Group the poor replies", lambda: _find(work, agent), key="group"))
    return JobResult.read(work.atomic_step("Save the themes", lambda: _save(agent, found), key="save"))


def _find(work: Work, agent: Agent) -> Found:
    texts = {reply.pk: _text_of(reply) for reply in poor_replies(agent).only("context", "message", "vars")}
    ids = [pk for pk, text in texts.items() if text.strip()]
    if not ids:
        return Found(names=[], replies=[])
    groups = grouping.groups_of(_embedded(work, agent, [texts[pk] for pk in ids]))
    replies = [[ids[position] for position in group] for group in groups]
    return Found(names=grouping.names_of([[texts[pk] for pk in group] for group in replies]), replies=replies)


def _text_of(reply: Reply) -> str:
    """Beside a message, a client's metadata would only blur what was asked."""
    message = main_message(reply)
    return bank_index.text_to_embed(message, {} if message else reply.vars)


def _embedded(work: Work, agent: Agent, texts: list[str]) -> Vectors:
    """No vector is kept, so that none outlives an erased conversation. So the job does not give way to others here."""
    endpoint = resolve(ThemeParams.read(work.params).embedder)
    # Texts of like length go together, since a batch is padded to its longest.
    distinct = sorted(set(texts), key=len)
    vectors: dict[str, Vectors] = {}
    for start in range(0, len(distinct), embeddings.BATCH):
        if not work.held().filter(state=Job.State.RUNNING).exists():
            raise Interrupted
        Caps(agent, work.job).check(calls=0)
        work.report(f"Embedding messages with {endpoint.name}", start, len(distinct))
        batch = distinct[start : start + embeddings.BATCH]
        vectors |= zip(batch, bank_index.paid_for(agent, batch, endpoint, work), strict=True)
    return np.stack([vectors[text] for text in texts])


def _save(agent: Agent, found: Found) -> JobResult:
    agent.lock()
    agent.themes.all().delete()
    for name, ids in zip(found.names, found.replies, strict=True):
        theme = agent.themes.create(name=name)
        still_there = set(agent.replies.filter(pk__in=ids).values_list("pk", flat=True))
        members = [ThemeMember(theme=theme, reply_id=pk) for pk in ids if pk in still_there]
        ThemeMember.objects.bulk_create(members, batch_size=200)
    replies = count(sum(map(len, found.replies)), "poor reply", "poor replies")
    summary = f"Found {count(len(found.names), 'theme')} among {replies}."
    return JobResult(summary=summary, link=reverse("themes", args=[agent.name]))
