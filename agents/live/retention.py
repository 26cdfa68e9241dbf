"""Delete live data: what is older than the agent keeps, and one conversation on request. Daily totals stay."""

import math
import time
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils.timezone import now

from agents.live import tallies
from agents.models import Agent, AgentSettings, Conversation, Feedback, LogImport, Reply, Score, Trace, Trial
from agents.models.conversation import logged_key, masked_key
from agents.models.span import erase_spans
from harness.errors import logged_alone
from harness.text import count
from harness.uploads import Upload

PRUNE_EVERY_SECONDS = 3600
# Small, so that live traffic never waits long for the database.
BATCH = 200
NOT_ERASED = (
    "Cases, corrections and rewrites that were made from it keep their copy, as do backups and exports."
)

# By the agent's id and the two limits, so that a new limit is applied at once.
_pruned_at: dict[tuple[int, int, int], float] = {}


def erase(agent: Agent, key: str, actor: str) -> dict[str, int]:
    """Return how much went. Erasing what is not there, or is gone already, is no error."""
    # A header's bytes are read as Latin-1, so that is how a key that came in one is stored.
    spellings = [key, key.encode().decode("latin-1"), logged_key(key), logged_key(masked_key(key))]
    erase_spans(agent, spellings)  # First, so that they make no more replies.
    erased = {"conversations": 0, "replies": 0}
    for spelling in dict.fromkeys(spellings):
        more = _erase(agent, spelling, actor)
        erased = {name: erased[name] + more[name] for name in erased}
    return erased


def _erase(agent: Agent, key: str, actor: str) -> dict[str, int]:
    erased = _delete_in_batches(agent.replies.filter(conversation__key=key))
    with transaction.atomic():
        # A reply may have come meanwhile. Once the row is locked, no more can.
        conversations = list(agent.conversations.filter(key=key).select_for_update())
        erased += _delete_in_batches(Reply.objects.filter(conversation__in=conversations))
        agent.traces.filter(conversation_key=key).only("pk").delete()
        scores, _ = Score.objects.filter(conversation_key=key, judge__agent=agent).delete()
        agent.conversations.filter(key=key).delete()
        if conversations or scores:
            # The key may itself be personal, such as an email address.
            agent.log("erased a conversation", actor, f"It had {count(erased, 'reply', 'replies')}.")
    return {"conversations": len(conversations), "replies": erased}


def remove_import(record: LogImport, actor: str) -> None:
    """Unlike erasing, this takes the replies' scores out of the daily totals too: it is for a file that was a mistake."""
    agent = record.agent
    for job in agent.jobs().filter(params__log_import=record.pk):
        job.cancel()
        Upload.objects.filter(pk=job.params["upload"]).delete()
    while ids := list(record.replies.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            batch = Reply.objects.filter(pk__in=ids)
            conversation_ids = list(batch.values_list("conversation", flat=True))
            for score in Score.objects.filter(reply__in=ids):
                tallies.remove_score(score)
            tallies.remove_usage(batch)
            _delete_in_batches(batch)
            emptied = Conversation.objects.filter(pk__in=conversation_ids, replies=None)
            agent.traces.filter(conversation_key__in=list(emptied.values_list("key", flat=True))).only(
                "pk"
            ).delete()
            emptied.delete()
    with transaction.atomic():
        if LogImport.objects.filter(pk=record.pk).delete()[0]:
            agent.log("removed an import of logs", actor, record.name)


def prune_when_due() -> None:
    limited = AgentSettings.objects.exclude(keep_traces_days=0, keep_replies_days=0)
    for settings in list(limited.select_related("agent")):
        which = (settings.agent_id, settings.keep_traces_days, settings.keep_replies_days)
        if time.monotonic() - _pruned_at.get(which, -math.inf) > PRUNE_EVERY_SECONDS:
            _pruned_at[which] = time.monotonic()
            with logged_alone(f"Pruning {settings.agent.name}"):
                prune(settings.agent)


def prune(agent: Agent) -> None:
    settings = agent.settings
    if settings.keep_traces_days:
        Trace.prune(settings.keep_traces_days, agent)
    if settings.keep_replies_days:
        _prune_conversations(agent, settings.keep_replies_days)


def _prune_conversations(agent: Agent, days: int) -> None:
    """A running trial keeps its evidence. A conversation that goes on loses only its old replies."""
    cutoff = now() - timedelta(days=days)
    old = agent.conversations.filter(created_at__lt=cutoff)
    first_period = agent.trials.filter(state=Trial.State.RUNNING).aggregate(first=Min("first_period"))[
        "first"
    ]
    if first_period:
        old = old.filter(Q(period__lt=first_period) | Q(period=None))
    _delete_in_batches(agent.replies.filter(created_at__lt=cutoff, conversation__in=old))
    emptied = old.exclude(Exists(Reply.objects.filter(conversation=OuterRef("pk"))))
    while ids := list(emptied.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            # Locked and then checked again, since one may get a reply at any moment.
            list(Conversation.objects.filter(pk__in=ids).select_for_update().values_list("pk"))
            batch = emptied.filter(pk__in=ids)
            keys = list(batch.values_list("key", flat=True))
            agent.traces.filter(conversation_key__in=keys).only("pk").delete()
            batch.delete()
    strays = agent.traces.filter(conversation_key__in=old.values("key"), created_at__lt=cutoff)
    while ids := list(strays.values_list("pk", flat=True)[:BATCH]):
        Trace.objects.filter(pk__in=ids).only("pk").delete()


def _delete_in_batches(replies: QuerySet[Reply]) -> int:
    """Each goes with its traces, its scores and its feedback."""
    deleted = 0
    while ids := list(replies.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            batch = Reply.objects.filter(pk__in=ids)
            links = batch.select_for_update().values_list("trace", "judge_trace")
            traces = [pk for pair in links for pk in pair]
            traces += Feedback.objects.filter(reply__in=ids).values_list("trace", flat=True)
            batch.only("pk").delete()
            Trace.objects.filter(pk__in=traces).only("pk").delete()
        deleted += len(ids)
    return deleted
