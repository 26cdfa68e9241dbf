"""One cycle of the live loop. Only the last step changes traffic, and only if nobody else has meanwhile."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agents.live import rewrites, summary, tallies, traffic, trials, weights
from agents.live.cycle_records import (
    CycleParams,
    CycleResult,
    LoadedScores,
    Registry,
    Rewritten,
    SavedTraffic,
    Statistics,
    Summary,
    TrafficPlan,
    TrialStanding,
)
from agents.live.tallies import COMPOSITE, Averages
from agents.live.traffic import number_of
from agents.live.weights import Weights
from agents.models import Agent, Judge, Trial
from harness.jobs.work import Output, Work
from harness.llm.calls import ModelError
from harness.records import Record, takes_dicts

R = TypeVar("R", bound=Record)


def run(work: Work) -> CycleResult:
    def step(key: str, kind: type[R], action: Callable[[], R], given: Output, *, atomic: bool = False) -> R:
        """A cycle's steps are shown by their keys."""
        perform = work.atomic_step if atomic else work.step
        return kind.read(perform(key, action, given, key=key))

    cycle = Cycle(work)
    named = {"agent": cycle.agent.name}
    scores = step("load-scores", LoadedScores, cycle.load_scores, named)

    aggregate = partial(cycle.aggregate_stats, scores)
    stats = step("aggregate-stats", Statistics, aggregate, scores)

    registry = step("load-registry", Registry, cycle.load_registry, named, atomic=True)

    promote = partial(cycle.promote_winners, registry, stats)
    draft = step("promote-winners", TrafficPlan, promote, registry | stats)

    enforce_cap = partial(cycle.enforce_cap, draft, stats)
    plan = step("enforce-cap", TrafficPlan, enforce_cap, draft)

    check_rewrites = partial(cycle.check_rewrites, plan, stats, scores)
    rewritten = step("check-rewrites", Rewritten, check_rewrites, plan | stats)

    save_summary = partial(cycle.save_summary, plan, stats)
    step("save-summary", Summary, save_summary, plan | stats)

    save_registry = partial(cycle.save_registry, plan, rewritten.proposals)
    saved = step("save-registry", SavedTraffic, save_registry, plan, atomic=True)
    return _result(saved, rewritten)


def _result(saved: SavedTraffic, rewritten: Rewritten) -> CycleResult:
    news = [saved.outcome]
    for name, outcome in rewritten.rewrites.items():
        if outcome.startswith("Made"):
            news.append(f"{name}: {outcome}")
    return CycleResult(summary=" ".join(news), **vars(saved), **vars(rewritten))


class Cycle:
    def __init__(self, work: Work) -> None:
        assert work.job.agent
        self.work = work
        self.agent: Agent = work.job.agent
        self.settings = self.agent.settings

    def load_scores(self) -> LoadedScores:
        judge = Judge.deciding(self.agent)
        if judge is None:
            return LoadedScores(judge=None, judge_id=None, scores_by_version={})
        counts = {number: round(sums[COMPOSITE].n) for number, sums in tallies.totals(judge).items()}
        return LoadedScores(judge=str(judge), judge_id=judge.pk, scores_by_version=counts)

    def _judge(self, scores: LoadedScores) -> Judge | None:
        return self.agent.judges.filter(pk=scores.judge_id or 0).first()

    @takes_dicts
    def aggregate_stats(self, scores: LoadedScores) -> Statistics:
        judge = self._judge(scores)
        standings = [_standing(trial, judge) for trial in trials.running(self.agent)]
        unassigned = tallies.unassigned(judge) or None
        return Statistics(versions=summary.averages(judge), trials=standings, unassigned=unassigned)

    def load_registry(self) -> Registry:
        self.agent.lock()
        period = traffic.period_of(self.agent)
        return Registry(
            period=period.pk,
            current=number_of(self.agent.current),
            weights=period.shares,
            running=[trial.pk for trial in trials.running(self.agent)],
        )

    @takes_dicts
    def promote_winners(self, registry: Registry, stats: Statistics) -> TrafficPlan:
        current = registry.current
        standings = [found for found in stats.trials if found.trial in registry.running]
        ending = [found for found in standings if found.calls_for in ("worse", "undecided")]
        shares = weights.without(registry.weights, [found.version for found in ending], current)
        proven = [found for found in standings if found.calls_for == "promoted"]
        if proven:
            winner = max(proven, key=lambda found: found.at_least or 0)
            ending.append(winner)
            shares[winner.version] += shares.pop(current)
            current = winner.version
        settings = self.settings
        leader = self._leader(stats.means(shares, settings.min_scores), standings, current)
        shares = weights.rebalanced(shares, leader, current, settings.leader_share, settings.control_share)
        return TrafficPlan(
            period=registry.period,
            current=current,
            weights=shares,
            leader=leader,
            ending=ending,
            held=[found for found in standings if found.calls_for == "held"],
        )

    def _leader(self, means: dict[int, float], standings: list[TrialStanding], current: int) -> int | None:
        """The version that the judge likes best. There is none when an outcome decides the trials."""
        if self.settings.decided_by:
            return None
        trusted = means.keys() - {found.version for found in standings if found.doubted}
        return max(trusted, key=lambda number: (means[number], number == current, -number), default=None)

    @takes_dicts
    def enforce_cap(self, plan: TrafficPlan, stats: Statistics) -> TrafficPlan:
        means = stats.means(plan.weights, self.settings.min_scores)
        over = weights.over_cap(plan.weights, means, plan.current, self.settings.max_active)
        return replace(plan, weights=weights.without(plan.weights, over, plan.current), over_the_cap=over)

    @takes_dicts
    def check_rewrites(self, plan: TrafficPlan, stats: Statistics, scores: LoadedScores) -> Rewritten:
        judge = self._judge(scores)
        best = max(stats.means(plan.weights, self.settings.min_scores).values(), default=0)
        on_trial = [number for number in plan.weights if number != plan.current]
        outcomes = {}
        for number in plan.weights:
            self.work.checkpoint()
            version = self.agent.version(number)
            averages = stats.versions.get(str(number))
            logged = self._logged_instead(averages, judge) if number == plan.current else None
            averages = logged or averages
            outcome = rewrites.why_not(version, averages, best, on_trial)
            try:
                if judge and averages and not outcome:
                    outcome = rewrites.propose(self.work, version, judge, averages, from_logs=bool(logged))
            except ModelError as error:
                # An outage is waited out. A decided trial does not wait for a person to mend the rewriter.
                if error.fault == "passing" or not plan.ending:
                    raise
                outcome = f"The rewrite failed. {error}"
            outcomes[str(version)] = outcome
        made = self.agent.proposals.filter(created_at__gte=self.work.job.created_at).exclude(scores_seen=None)
        return Rewritten(rewrites=outcomes, proposals=list(made.values_list("pk", flat=True)))

    def _logged_instead(self, own: Averages | None, judge: Judge | None) -> Averages | None:
        if judge is None or (own and own.count >= self.settings.min_scores):
            return None
        logged = rewrites.logged_averages(self.agent, judge)
        if logged and own and own.count >= logged.count:
            return None
        return logged

    @takes_dicts
    def save_summary(self, plan: TrafficPlan, stats: Statistics) -> Summary:
        sentences = [found.why for found in stats.trials]
        return Summary(markdown=summary.markdown(plan.current, plan.weights, stats.versions, sentences))

    @takes_dicts
    def save_registry(self, plan: TrafficPlan, proposals: list[int]) -> SavedTraffic:
        agent = self.agent
        agent.lock()
        before = traffic.period_of(agent)
        if before.pk != plan.period:
            outcome = "Traffic was changed during this cycle, so the cycle left it alone."
            return SavedTraffic(outcome=outcome, current=number_of(agent.current), weights=before.shares)
        self._end_trials(plan, before.shares)
        if not weights.same(plan.weights, before.shares):
            agent.decisions.create(action="reweighted", actor="pipeline", note=traffic.describe(plan.weights))
        agent.trials.filter(pk__in=[held.trial for held in plan.held]).update(was_held=True)
        news = [_ending_sentence(ending) for ending in plan.ending]
        news += [held.why for held in plan.held]
        if self.settings.replays_first or CycleParams.read(self.work.params).replay:
            news += rewrites.start_replays(agent, proposals)
        else:
            news += rewrites.start_unattended(agent, proposals)
        shares = traffic.weights_of(agent)
        news.append(_traffic_sentence(before.shares, shares))
        return SavedTraffic(outcome=" ".join(news), current=number_of(agent.current), weights=shares)

    def _end_trials(self, plan: TrafficPlan, before: Weights) -> None:
        agent = self.agent
        why_retired = f"It was retired to keep to {self.settings.max_active} active versions."
        for ending in plan.ending:
            if ending.calls_for == Trial.State.PROMOTED:
                # It comes last. Whatever still serves will start a trial against the winner.
                retired = before.keys() - plan.weights.keys()
                traffic.apply(agent, weights.without(before, retired, number_of(agent.current)), why_retired)
            trials.close(agent.trials.get(pk=ending.trial), ending.calls_for, ending.why)
        traffic.apply(agent, plan.weights, why_retired)


def _standing(trial: Trial, judge: Judge | None) -> TrialStanding:
    found = trials.standing(trial, judge)
    return TrialStanding(
        trial=trial.pk,
        version=number_of(trial.version),
        calls_for=found.state,
        doubted=bool(found.doubts),
        at_least=found.gain.low if found.gain else None,
        why=trials.sentence(trial, found),
    )


def _ending_sentence(ending: TrialStanding) -> str:
    if ending.calls_for == Trial.State.PROMOTED:
        return f"{ending.why} It is now current."
    return f"{ending.why} It is retired."


def _traffic_sentence(before: Weights, after: Weights) -> str:
    if weights.same(after, before):
        return f"Traffic stays at {traffic.describe(after)}."
    return f"Traffic is now {traffic.describe(after)}."
