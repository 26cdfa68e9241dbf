"""Gather a trial's evidence, and act on it."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Avg

from agents.live import feedback_metrics, shortfalls, traffic, verdicts, weights
from agents.live.verdicts import Observation, Rules, Standing
from agents.models import Agent, Audit, Judge, Score, Trial, Version, lineage
from harness import fast_sql
from harness.stats.intervals import TINY


def running(agent: Agent) -> list[Trial]:
    """The oldest first."""
    found = fast_sql.find(Trial, None, agent_id=agent.pk, state=Trial.State.RUNNING)[::-1]
    versions = fast_sql.by_id(Version, {pk for trial in found for pk in (trial.version_id, trial.control_id)})
    for trial in found:
        trial.agent = agent
        trial.version = versions[trial.version_id]
        trial.control = versions[trial.control_id]
    return found


def rules_of(trial: Trial) -> Rules:
    settings = trial.agent.settings
    margin = trial.margin if trial.margin and _has_a_scale(trial.agent) else None
    return Rules(settings.error_rate, trial.attempt, settings.min_scores, settings.max_conversations, margin)


def _has_a_scale(agent: Agent) -> bool:
    """A margin is a share of the scale. An amount has none, and one outlier must not be able to widen the margin."""
    outcome = agent.settings.decided_by
    return not outcome or not agent.feedback.filter(name=outcome).exclude(value__in=(0, 1)).exists()


def shared_periods(trial: Trial) -> list[int]:
    """Those in which a new conversation could have drawn either version."""
    return list(_chances(trial))


def _chances(trial: Trial) -> dict[int, float]:
    """For each shared period, the challenger's share of the two versions' weight."""
    chances = {}
    for pk, shares in trial.agent.periods.filter(pk__gte=trial.first_period_id).values_list("pk", "weights"):
        challenger = shares.get(str(trial.version.number), 0)
        control = shares.get(str(trial.control.number), 0)
        if challenger > 0 and control > 0:
            chances[pk] = min(max(TINY, challenger / (challenger + control)), 1 - TINY)
    return chances


def standing(trial: Trial, judge: Judge | None) -> Standing:
    agent = trial.agent
    chances = _chances(trial)
    periods = list(chances)
    rules = rules_of(trial)
    signals = feedback_metrics.observations(trial, periods)
    doubts = []
    if agent.settings.decided_by:
        outcomes = signals.pop(agent.settings.decided_by, [])
        lowest, bound = _scale(agent, outcomes)
        found = verdicts.standing(outcomes, rules, bound=bound, lowest=lowest, chances=chances)
    else:
        bound = 10
        found = verdicts.standing(_judged(trial, periods, judge), rules, chances=chances)
        distrust = Audit.why_distrusted(agent, judge.model if judge else "")
        if distrust:
            doubts.append(distrust)
    for name in sorted(signals):
        if verdicts.is_worse(signals[name]):
            doubts.append(f"It is worse on “{name}”, beyond noise.")
    undoing = lineage.why_held(trial.version, agent.current)
    if undoing:
        doubts.append(undoing)
    missing = shortfalls.observations(trial, periods)
    found = verdicts.doubted(found, doubts, rules)
    return verdicts.with_shortfalls(found, missing, rules, (str(trial.version), str(trial.control)), bound)


def _scale(agent: Agent, outcomes: list[Observation]) -> tuple[float, float]:
    """The lowest outcome and the range. For an amount nobody states them, so they take in 0 and every value seen."""
    values = [0, *(observation.mean for observation in outcomes)]
    if _has_a_scale(agent):
        values.append(feedback_metrics.direction(agent, agent.settings.decided_by))
    return min(values), (max(values) - min(values)) or 1


def _judged(trial: Trial, periods: list[int], judge: Judge | None) -> Iterator[Observation]:
    scores = Score.objects.filter(reply__conversation__period__in=periods, reply__counts=True)
    # Versions and judges are told apart below, which keeps the database on the index of periods.
    rows = scores.values_list("reply__conversation", "reply__conversation__period", "version", "judge")
    return (
        Observation(period, version == trial.version_id, mean)
        for _, period, version, judged_by, mean in sorted(rows.order_by().annotate(Avg("composite")))
        if judge and judged_by == judge.pk and version in (trial.version_id, trial.control_id)
    )


def sentence(trial: Trial, found: Standing) -> str:
    outcome = trial.agent.settings.decided_by
    rules = rules_of(trial)
    text = found.sentence(str(trial.version), str(trial.control), rules)
    if trial.margin and not rules.margin:
        text += " Its margin does not apply, since that takes an outcome that is only ever 0 or 1."
    if outcome:
        return f"On “{outcome}”: {text}"
    return text


def left_behind(agent: Agent) -> list[str]:
    """What to tell a person who has just changed the current version."""
    return [
        f"{trial.version} is on trial without this change, and still serves. Merge or retire it on the Live page."
        for trial in running(agent)
        if lineage.why_held(trial.version, agent.current)
    ]


def consequences(agent: Agent, previous: Version) -> list[str]:
    """The same for a command, which has no page to show what the previous version lost."""
    found = [lineage.losses(previous, agent.current), *left_behind(agent)]
    if previous.model != agent.current.model:
        found.append(f"It now runs on {agent.runs_on}.")
    return [warning for warning in found if warning]


def retire_worse(agent: Agent) -> None:
    """A trial that is proven worse does not wait for the next cycle."""
    for trial in running(agent):
        found = standing(trial, Judge.deciding(agent))
        if found.state == Trial.State.WORSE:
            _retire(agent, trial, found)


@transaction.atomic
def _retire(agent: Agent, trial: Trial, found: Standing) -> None:
    agent.lock()
    if trial not in running(agent):
        return
    close(trial, found.state, sentence(trial, found))
    retired = [traffic.number_of(trial.version)]
    current = traffic.number_of(agent.current)
    traffic.apply(agent, weights.without(traffic.weights_of(agent), retired, current))


def close(trial: Trial, state: str, conclusion: str) -> None:
    trial.end(state, conclusion)
    agent = trial.agent
    if state == Trial.State.PROMOTED:
        agent.make_current(trial.version, "promoted", "pipeline", conclusion)
    else:
        agent.decisions.create(action="retired", version=trial.version, actor="pipeline", note=conclusion)
