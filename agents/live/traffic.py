"""Which versions serve, and with what weight. Every change is a new period and a recorded decision."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from agents.live import tallies, weights
from agents.live.weights import Weights
from agents.merging import Settlement
from agents.models import Agent, Judge, Period, Proposal, Trial, Version, lineage
from harness import fast_sql
from harness.errors import RatchetError


def number_of(version: Version) -> int:
    assert version.number is not None
    return version.number


def weights_of(agent: Agent) -> Weights:
    period = fast_sql.first(Period, agent_id=agent.pk)
    if period is None:
        return {number_of(agent.current): 1.0}
    return period.shares


def period_of(agent: Agent) -> Period:
    period = fast_sql.first(Period, agent_id=agent.pk)
    if period:
        return period
    with transaction.atomic():
        agent.lock()
        if agent.settings.next_cycle_at is None:
            agent.settings.store()
        return agent.periods.last() or agent.periods.create(weights=weights_of(agent))


def describe(shares: Weights) -> str:
    return ", ".join(f"v{number} {weight:.0%}" for number, weight in shares.items())


def apply(agent: Agent, shares: Weights, why_retired: str = "It was retired.") -> None:
    """Call with the agent locked. Open a period, and start and stop trials to match it."""
    period = period_of(agent)
    if not weights.same(shares, period.shares) or _has_trial_against_old_control(agent):
        period = agent.periods.create(weights=dict(sorted(shares.items())))
    challengers = shares.keys() - {agent.current.number}
    for trial in agent.trials.filter(state=Trial.State.RUNNING).select_related("version"):
        if trial.control_id != agent.current.pk:
            trial.end(Trial.State.STOPPED, f"{agent.current} became current.")
        elif trial.version.number not in challengers:
            trial.end(Trial.State.STOPPED, why_retired)
        else:
            challengers.remove(number_of(trial.version))
    for number in sorted(challengers):
        attempt = 1 + agent.trials.filter(control__digest=agent.current.digest).count()
        version = agent.version(number)
        margin = _proposals_of(version).values_list("margin", flat=True).first()
        agent.trials.create(
            version=version, control=agent.current, first_period=period, attempt=attempt, margin=margin
        )


def _proposals_of(version: Version) -> QuerySet[Proposal]:
    return Proposal.objects.filter(Q(candidate=version) | Q(merged=version))


def _has_trial_against_old_control(agent: Agent) -> bool:
    return agent.trials.filter(state=Trial.State.RUNNING).exclude(control=agent.current).exists()


def follow_current(agent: Agent, previous: Version | None, **signal: Any) -> None:
    """A new current version takes over the old one's traffic, and running trials start again against it."""
    if previous is None or previous == agent.current:
        return
    period = agent.periods.last()
    if period is None:
        return
    shares = period.shares
    current = number_of(agent.current)
    shares[current] = shares.get(current, 0) + shares.pop(number_of(previous), 0)
    apply(agent, shares)


def start_trial(agent: Agent, version: Version, actor: str, note: str) -> None:
    """Call with the agent locked."""
    settings = agent.settings
    current = number_of(agent.current)
    shares = weights_of(agent)
    means = tallies.composites(Judge.deciding(agent), settings.min_scores)
    retired = weights.over_cap(shares, means, current, settings.max_active - 1)
    shares = weights.without(shares, retired, current)
    challenger = number_of(version)
    shares = weights.with_share(shares, challenger, settings.trial_share, current, settings.control_share)
    apply(agent, shares, f"It was retired to make room for {version}.")
    note = f"{note} {describe(shares)}"
    agent.decisions.create(action="approved for trial", version=version, actor=actor, note=note)


def follow_approval(proposal: Proposal, actor: str, **signal: Any) -> None:
    start_trial(proposal.agent, proposal.version, actor, f"Proposal {proposal.pk}.")


@transaction.atomic
def merge_trial(agent: Agent, version: Version, actor: str, settlement: Settlement | None = None) -> Version:
    """Put a version with the changes of both this and the current one on trial in its place."""
    agent.lock()
    shares = weights_of(agent)
    if version.number not in shares or version == agent.current:
        raise RatchetError(f"{version} is not on trial.")
    merged = lineage.brought_up_to_date(version, agent.current, settlement)
    if merged == version:
        raise RatchetError(f"{version} has every change of {agent.current} already.")
    merged.take_number()
    shares[number_of(merged)] = shares.pop(number_of(version))
    apply(agent, shares, f"{actor} merged it with {agent.current}, as {merged}.")
    reason = f"It was merged with {agent.current}, and was not measured in that form."
    _proposals_of(version).update(merged=merged, reason=reason)
    note = f"In place of {version}. {describe(shares)}"
    agent.decisions.create(action="approved for trial", version=merged, actor=actor, note=note)
    return merged


@transaction.atomic
def reweight(agent: Agent, wanted: Weights, actor: str, seen_period: int | None = None) -> None:
    """A person's own weights. A version that is left out is retired."""
    agent.lock()
    if seen_period is not None and seen_period != _last_period_id(agent):
        raise RatchetError("The traffic changed while you were editing. Look at it again before you save.")
    _check_weights(agent, wanted)
    shares = weights.scaled(wanted)
    if not weights.same(shares, weights_of(agent)):
        apply(agent, shares, f"{actor} retired it.")
        agent.decisions.create(action="reweighted", actor=actor, note=describe(shares))


def _last_period_id(agent: Agent) -> int:
    return agent.periods.values_list("pk", flat=True).last() or 0


def _check_weights(agent: Agent, wanted: Weights) -> None:
    if agent.current.number not in wanted:
        raise RatchetError(
            f"{agent.current} is current, so it cannot be retired. Make another version current first."
        )
    if len(wanted) > agent.settings.max_active:
        raise RatchetError(f"At most {agent.settings.max_active} versions can be active. Retire one first.")
    if not all(0 <= weight < 1e9 for weight in wanted.values()) or not any(wanted.values()):
        raise RatchetError("Weights must be 0 or more, and at least one above 0.")
