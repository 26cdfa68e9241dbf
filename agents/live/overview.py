"""Warnings about an agent's live traffic, for its overview, its live page and the API."""

from collections import Counter
from datetime import timedelta

from django.db.models import Sum
from django.utils.timezone import now

from agents import variables
from agents.live import scoring
from agents.models import Agent, Reply, Usage
from agents.models.conversation import FALLBACK
from agents.runtime.nearest import FELL_BACK
from agents.runtime.prompt import needed_variables
from harness.text import count

REPLIES_CHECKED = 200


def why_idle(agent: Agent) -> list[str]:
    return why_unscored(agent) + why_cycle_idles(agent)


def why_unscored(agent: Agent) -> list[str]:
    if not agent.model_for("judge"):
        return [f"Replies are not scored. {scoring.NO_JUDGE}"]
    if not agent.settings.sampled_share:
        return ["Replies are not scored, because the sampled share is 0."]
    newest = agent.replies.exclude(state=Reply.State.SKIPPED).order_by("pk").last()
    if newest and newest.note and not newest.note.startswith(FALLBACK):
        return [f"The newest reply has no score. {newest.note}"]
    return []


def why_cycle_idles(agent: Agent) -> list[str]:
    reasons = []
    if not agent.settings.cron:
        reasons.append("The live cycle has no schedule, so it runs only when someone starts it.")
    if not agent.model_for("optimizer"):
        reasons.append("The live cycle writes no rewrites, because the agent has no optimizer model.")
    return reasons


def unfilled_variables(agent: Agent) -> list[str]:
    """A warning for each variable that recent calls gave no value."""
    newest = agent.replies.order_by("-pk").values_list("source", "version", "vars")[:REPLIES_CHECKED]
    recent = [
        (version, values) for source, version, values in newest if version and source == Reply.Source.LIVE
    ]
    versions = agent.versions.filter(pk__in={version for version, _ in recent}).only("files")
    needed = {version.pk: needed_variables(version.files) for version in versions}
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
    recent = list(agent.replies.order_by("-pk").values_list("trace__error", flat=True)[:REPLIES_CHECKED])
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
    notes = list(agent.replies.order_by("-pk").values_list("note", flat=True)[:REPLIES_CHECKED])
    causes = [note.removeprefix(FALLBACK) for note in notes if note.startswith(FALLBACK)]
    if causes:
        warnings.append(
            f"The fallback model gave {len(causes):,} of the last {count(len(notes), 'reply', 'replies')}. "
            f"Those count as failures, and are not scored.{causes[0]}"
        )
    this_week = Usage.objects.filter(version__agent=agent, day__gt=now().date() - timedelta(days=7))
    lost = this_week.aggregate(lost=Sum("lost"))["lost"]
    if lost:
        warnings.append(
            f"In the last seven days the database could not store {count(lost, 'reply', 'replies')}. "
            "Users got every one, but no figure here includes them."
        )
    return warnings
