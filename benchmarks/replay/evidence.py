"""A replay's runs side by side, and what they add up to."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from django.contrib.humanize.templatetags.humanize import ordinal

from agents.models import Audit, Reply
from benchmarks.replay import sample
from benchmarks.replay.models import POINTS, Replay, ReplayRun
from benchmarks.reports.evidence import Change
from benchmarks.verdicts.comparison import Comparison, Pair
from harness.stats.intervals import TINY
from harness.text import count

UNIT = "conversation"


@dataclass(frozen=True)
class Meeting:
    """The two versions' runs of one request."""

    before: ReplayRun
    after: ReplayRun

    @property
    def logged(self) -> Reply:
        return self.before.reply

    @property
    def is_held_to_a_tie(self) -> bool:
        """The candidate never gains by what the replay may have done to its parent."""
        scores = (self.before.score, self.after.score)
        return (
            self.before.was_hindered
            and None not in scores
            and (self.after.score or 0) > (self.before.score or 0)
        )

    @property
    def pair(self) -> Pair:
        before = self.before.score
        after = before if self.is_held_to_a_tie else self.after.score
        pk = self.before.reply_id
        return Pair(pk, str(pk), POINTS, before, after, "", before is not None, after is not None)

    @property
    def group(self) -> str:
        pair = self.pair
        if pair.left_out:
            return "unscored"
        if abs(pair.change) < TINY:
            return "tied"
        return "won" if pair.change > 0 else "lost"


class Evidence:
    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        runs = list(replay.runs.order_by("reply", "is_candidate"))
        self.meetings = [Meeting(*sides) for sides in zip(runs[::2], runs[1::2], strict=True)]
        self.erased = len(replay.fingerprints) - len(self.meetings)

    @cached_property
    def comparison(self) -> Comparison:
        """A conversation that was erased is unscored, so erasing the losses proves nothing."""
        gone = [Pair(0, f"erased {number}", POINTS, None, None) for number in range(self.erased)]
        return Comparison([meeting.pair for meeting in self.meetings] + gone, POINTS, UNIT)

    @cached_property
    def groups(self) -> dict[str, list[Meeting]]:
        """The largest changes first."""
        groups: dict[str, list[Meeting]] = {name: [] for name in ("lost", "won", "tied", "unscored")}
        for meeting in sorted(self.meetings, key=lambda meeting: -abs(meeting.pair.change)):
            groups[meeting.group].append(meeting)
        return groups

    def left_out(self) -> list[str]:
        return sample.sentences(self.replay.left_out)

    def warnings(self) -> list[str]:
        replay = self.replay
        parent = replay.proposal.parent
        found = []
        if replay.attempt > 1:
            found.append(
                f"This is the {ordinal(replay.attempt)} try against {parent} on these conversations, so it is tested at "
                f"{replay.alpha_percent:.3g}% instead of 5%, and its range is wider. Fresh logs start again at 5%."
            )
        hindered = sum(meeting.before.was_hindered or meeting.after.was_hindered for meeting in self.meetings)
        if hindered:
            found.append(
                f"In {count(hindered, UNIT)}, a version crashed or called a tool whose result was not recorded. "
                f"Where {parent} did, the candidate gets at most a tie."
            )
        if replay.judge.model in (parent.model, replay.proposal.candidate.model):
            found.append("The judge marked its own model's replies, and a model tends to flatter those.")
        distrust = Audit.why_distrusted(replay.agent, replay.judge.model)
        if distrust:
            found.append(distrust)
        return found

    def changes(self) -> list[Change]:
        before, after = (self._means(is_candidate) for is_candidate in (False, True))
        return [Change(name, before[name], after[name]) for name in before]

    def _means(self, is_candidate: bool) -> dict[str, float | None]:
        runs = self.replay.runs.filter(is_candidate=is_candidate).exclude(score=None).exclude(trace=None)
        rows = list(
            runs.values_list(
                "trace__input_tokens", "trace__output_tokens", "trace__cost", "trace__duration_ms"
            )
        )
        return {
            "tokens": _mean([(tokens_in + tokens_out) or None for tokens_in, tokens_out, _, _ in rows]),
            "cost": _mean([cost for _, _, cost, _ in rows]),
            "duration_ms": _mean([duration for _, _, _, duration in rows]),
        }

    @property
    def token_ratio(self) -> float | None:
        """Two models count tokens differently, so it is only for one."""
        proposal = self.replay.proposal
        tokens = self.changes()[0]
        if proposal.parent.model != proposal.candidate.model or not (tokens.before and tokens.after):
            return None
        return tokens.after / tokens.before


def _mean(values: list[float | None]) -> float | None:
    """Unknown if any is."""
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return None
    return fmean(known)
