"""Warnings about an agent's live traffic, for its overview, its live page and the API."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils.timezone import now

from agents import variables
from agents.live import scoring
from agents.models import Agent, Reply, Usage
from agents.models.conversation import FALLBACK
from agents.runtime.nearest import FELL_BACK
from agents.runtime.prompt import needed_variables
from harness.prepared import first_value, prepared
from harness.text import count

REPLIES_CHECKED = 200


def why_idle(agent: Agent) -> list[str]:
    return why_unscored(agent) + why_cycle_idles(agent)


def why_unscored(agent: Agent) -> list[str]:
    if not agent.model_for("judge"):
        return [f"Replies are not scored. {scoring.NO_JUDGE}"]
    if not agent.settings.sampled_share:
        return ["Replies are not scored, because the sampled share is 0."]
    note = first_value(_last_note(agent.pk))
    if note and not note.startswith(FALLBACK):
        return [f"The newest reply has no score. {note}"]
    return []


@prepared
def _last_note(agent_id: int) -> QuerySet[Any, Any]:
    replies = Reply.objects.filter(agent=agent_id).exclude(state=Reply.State.SKIPPED)
    return replies.order_by("-pk").values_list("note")[:1]


@prepared
def _newest(agent_id: int, *fields: str) -> QuerySet[Any, Any]:
    return Reply.objects.filter(agent=agent_id).order_by("-pk").values_list(*fields)[:REPLIES_CHECKED]


@prepared
def _lost(agent_id: int, after: date) -> QuerySet[Any, Any]:
    return Usage.objects.filter(version__agent=agent_id, day__gt=after, lost__gt=0).values_list("lost")


def why_cycle_idles(agent: Agent) -> list[str]:
    reasons = []
    if not agent.settings.cron:
        reasons.append("The live cycle has no schedule, so it runs only when someone starts it.")
    if not agent.model_for("optimizer"):
        reasons.append("The live cycle writes no rewrites, because the agent has no optimizer model.")
    return reasons


def unfilled_variables(agent: Agent) -> list[str]:
    """A warning for each variable that recent calls gave no value."""
    newest = _newest(agent.pk, "source", "version", "vars")
    recent = [
        (version, values) for source, version, values in newest if version and source == Reply.Source.LIVE
    ]
    versions = agent.versions.filter(pk__in={version for version, _ in recent}).values_list("pk", "files")
    needed = {pk: needed_variables(files) for pk, files in versions}
    lacking = Counter(
        name for version, values in recent for name in variables.missing(needed.get(version, []), values)
    )
    return [
        f"{variables.braced(name)} had no value in {times:,} of the last {count(len(recent), 'reply', 'replies')}, "
        "so it stayed unfilled. Send it in “metadata” with a completion, or in “vars” with a report."
        for name, times in lacking.most_common(10)
    ]


def missing_embedder(agent: Agent) -> list[str]:
    """A warning if recent replies got the fixed examples in place of the nearest."""
    recent = [error for (error,) in _newest(agent.pk, "trace__error")]
    errors = [error for error in recent if error and error.startswith(FELL_BACK)]
    if not errors:
        return []
    return [
        f"{len(errors):,} of the last {count(len(recent), 'reply', 'replies')} got the fixed examples in place of "
        f"the nearest, so their scores may be lower.{errors[0].removeprefix(FELL_BACK)}"
    ]


def outages(agent: Agent) -> list[str]:
    """Warnings about replies that the fallback model gave, and about records that the database did not take."""
    warnings = []
    notes = [note for (note,) in _newest(agent.pk, "note")]
    causes = [note.removeprefix(FALLBACK) for note in notes if note.startswith(FALLBACK)]
    if causes:
        warnings.append(
            f"The fallback model gave {len(causes):,} of the last {count(len(notes), 'reply', 'replies')}. "
            f"Those count as failures, and are not scored.{causes[0]}"
        )
    lost = sum(replies for (replies,) in _lost(agent.pk, now().date() - timedelta(days=7)))
    if lost:
        warnings.append(
            f"In the last seven days the database could not store {count(lost, 'reply', 'replies')}. "
            "Users got every one, but no figure here includes them."
        )
    return warnings
