"""What the address of the list of replies asks for. The page, its actions and its export all read it through this."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.db.models import Q

from agents.live import feedback_metrics, shortfalls
from agents.live.date_range import BACKWARDS, DateRange
from agents.live.reply_query import (
    HIGHEST_FIRST,
    LOWEST_FIRST,
    NEWEST_FIRST,
    OLDEST_FIRST,
    Condition,
    are_all_found,
    is_slow,
    matching,
)
from agents.live.tallies import NO_VERSION
from agents.models import Agent, Reply, ThemeMember
from agents.models.conversation import LONGEST_KEY, masked_key
from harness.errors import RatchetError

MOST_LISTED = 5000
LARGEST_ID = 2**63 - 1
# No index holds the words, so a search reads this many replies at a time.
MOST_SEARCHED = 10_000
# Replies with feedback are few and far between, so just finding them takes longer.
MOST_SEARCHED_WITH_FEEDBACK = 1000
TERM = re.compile(r'["“]([^"“”]+)["”]|([^\s"“”]+)')
STATES = {
    "": "Any",
    "scored": "Scored",
    "waiting": "Waiting for a score",
    "skipped": "Not sent to the judge",
    "unscored": "The judge failed",
    "failed": "Error",
    "abandoned": "The user left",
}
# Each sort lists one group of replies after another. A reply stands in the first group that it belongs to.
SORTS = {
    "-time": [("all", NEWEST_FIRST)],
    "time": [("all", OLDEST_FIRST)],
    "score": [
        ("scored", LOWEST_FIRST),
        ("down", NEWEST_FIRST),
        ("failed", NEWEST_FIRST),
        ("all", NEWEST_FIRST),
    ],
    "-score": [("scored", HIGHEST_FIRST), ("up", NEWEST_FIRST), ("all", NEWEST_FIRST)],
    "rating": [("down", NEWEST_FIRST), ("up", NEWEST_FIRST), ("all", NEWEST_FIRST)],
    "-rating": [("up", NEWEST_FIRST), ("down", NEWEST_FIRST), ("all", NEWEST_FIRST)],
}


@dataclass
class Found:
    ids: list[int] = field(default_factory=list)
    # Whether more replies match than were asked for.
    is_cut: bool = False
    # If a search left older replies unread: how many it read, the time of the last, and the `before` that goes on.
    searched: int = 0
    searched_back_to: datetime | None = None
    older: str = ""


class ReplyFilter(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200, widget=forms.SearchInput)
    user = forms.CharField(required=False, max_length=LONGEST_KEY)
    rating = forms.ChoiceField(
        required=False, choices=[("", "Any"), ("down", "Thumbs down"), ("up", "Thumbs up")]
    )
    version = forms.IntegerField(required=False, min_value=NO_VERSION)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    at_least = forms.FloatField(label="Score from", required=False)
    at_most = forms.FloatField(label="Score up to", required=False)
    state = forms.ChoiceField(required=False, choices=list(STATES.items()))

    signal = forms.CharField(required=False, widget=forms.HiddenInput)
    theme = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_ID, widget=forms.HiddenInput)
    log = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_ID, widget=forms.HiddenInput)
    sort = forms.CharField(required=False, widget=forms.HiddenInput)
    # Where a search goes on from: a reply's time and id, which still serve once that reply is erased.
    before = forms.CharField(required=False)
    # Search every reply at once, however long that takes.
    everywhere = forms.CharField(required=False)
    # The id of the last reply that there was when the list was drawn, so that an action takes in no later one.
    last = forms.IntegerField(required=False, min_value=0)

    def clean_sort(self) -> str:
        sort: str = self.cleaned_data["sort"]
        return sort if sort in SORTS else ""

    def clean_before(self) -> Q | None:
        if not self.cleaned_data["before"]:
            return None
        moment, _, number = self.cleaned_data["before"].partition("_")
        try:
            made = datetime.fromisoformat(moment).replace(tzinfo=UTC)
            return Q(created_at__lte=made) & (Q(created_at__lt=made) | Q(pk__lt=int(number)))
        except ValueError:
            raise forms.ValidationError("That is no place to search on from.") from None

    def clean(self) -> dict[str, Any]:
        since = self.cleaned_data.get("since")
        until = self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", BACKWARDS)
        return self.cleaned_data

    @property
    def given(self) -> dict[str, Any]:
        """The valid fields that narrow the list."""
        self.is_valid()
        values = self.cleaned_data.items()
        return {name: value for name, value in values if value not in (None, "") and name != "sort"}

    def find(self, agent: Agent, most: int, most_if_slow: int | None = None) -> Found:
        """The first replies that match, in the order asked for."""
        given = self.given
        conditions = _conditions(agent, given)
        found = Found()
        if given.get("everywhere") and "q" in given:
            conditions.append(Condition(_holding(given["q"])))
        elif "q" in given:
            conditions = [_search(agent, conditions, given, found)]
        ids: dict[int, None] = {}
        for group, order in SORTS[self.cleaned_data.get("sort") or "-time"]:
            in_group = [*conditions, *_group(agent, group)]
            if most_if_slow and is_slow(in_group):
                most = most_if_slow
            replies = matching(agent, in_group, order)
            ids |= dict.fromkeys(replies.values_list("pk", flat=True)[: most + 1])
            if len(ids) > most:
                found.is_cut = True
                break
            if are_all_found(conditions, len(ids)):
                break
        found.ids = list(ids)[:most]
        return found

    def newest(self, agent: Agent) -> list[int]:
        """The ids of the replies that match, newest first unless a sort is given. It stops at a limit."""
        return self.find(agent, MOST_LISTED).ids

    def check(self) -> None:
        """For an action, which must not take in more than was meant because a field was passed over."""
        if not self.is_valid():
            raise RatchetError("That filter is not valid. Correct it first.")

    def all_or_refuse(self, agent: Agent) -> list[int]:
        self.check()
        ids = self.newest(agent)
        if not ids:
            raise RatchetError("No reply matches that now.")
        return ids


def _conditions(agent: Agent, given: dict[str, Any]) -> list[Condition]:
    conditions = [_ONE_FIELD[name](agent, given[name]) for name in _ONE_FIELD if name in given]
    times = given.get("before", Q()) & DateRange(given.get("since"), given.get("until")).of_moments(
        "created_at"
    )
    if times:
        conditions.append(Condition.indexed(agent, times, NEWEST_FIRST, OLDEST_FIRST))
    bounds = {"at_least": "composite__gte", "at_most": "composite__lte"}
    scores = {lookup: given[name] for name, lookup in bounds.items() if name in given}
    if scores:
        conditions.append(Condition.indexed(agent, Q(**scores), LOWEST_FIRST, HIGHEST_FIRST))
    return conditions


def _group(agent: Agent, name: str) -> list[Condition]:
    if name == "all":
        return []
    if name == "scored":
        return [Condition.indexed(agent, Q(composite__isnull=False), LOWEST_FIRST, HIGHEST_FIRST)]
    if name == "failed":
        return [_in_state(agent, name)]
    return [_rated(agent, name)]


def _of_version(agent: Agent, number: int) -> Condition:
    test = Q(version=None)
    if number != NO_VERSION:
        test = Q(version=agent.versions.filter(number=number).values_list("pk", flat=True).first() or 0)
    return Condition.indexed(agent, test, NEWEST_FIRST, OLDEST_FIRST)


def _of_user(agent: Agent, user: str) -> Condition:
    """A log that was masked holds a digest in place of a name that is personal."""
    masked = masked_key(user)
    names = [user, masked] if agent.replies.filter(user=masked).exists() else [user]
    return Condition.indexed(agent, Q(user__in=names), NEWEST_FIRST, OLDEST_FIRST)


def _rated(agent: Agent, way: str) -> Condition:
    return Condition.named_by(feedback_metrics.rated(agent, is_up=way == "up"))


def _in_state(agent: Agent, state: str) -> Condition:
    stored = Reply.State.FAILED if state == "abandoned" else state
    return Condition(
        shortfalls.KINDS.get(state, Q(state=state)), agent.replies.filter(state=stored).values("pk")
    )


_ONE_FIELD: dict[str, Callable[[Agent, Any], Condition]] = {
    "version": _of_version,
    "log": lambda agent, pk: Condition.indexed(agent, Q(log_import=pk), NEWEST_FIRST, OLDEST_FIRST),
    "user": _of_user,
    "state": _in_state,
    "last": lambda agent, pk: Condition(Q(pk__lte=pk)),
    "rating": _rated,
    "signal": lambda agent, name: Condition.named_by(agent.feedback.filter(name=name)),
    "theme": lambda agent, pk: Condition.named_by(ThemeMember.objects.filter(theme=pk)),
}


def _search(agent: Agent, conditions: list[Condition], given: dict[str, Any], found: Found) -> Condition:
    """Among the newest replies that meet the conditions. It notes in `found` where it stopped."""
    newest = matching(agent, conditions, NEWEST_FIRST)
    most = MOST_SEARCHED
    if "rating" in given or "signal" in given:
        most = MOST_SEARCHED_WITH_FEEDBACK
        # These are slow to find, so they are found once.
        ids = list(newest.values_list("pk", flat=True)[: most + 1])
        newest = Reply.objects.filter(pk__in=ids).order_by(*NEWEST_FIRST)
    edge = list(newest.values_list("created_at", "pk")[most - 1 : most + 1])
    if len(edge) > 1:
        made, pk = edge[0]
        found.searched = most
        found.searched_back_to = made
        found.older = f"{made.replace(tzinfo=None).isoformat()}_{pk}"
    return Condition.within(newest.values("pk")[:most], _holding(given["q"]))


def _holding(text: str) -> Q:
    """Every word or quoted phrase, in the message or in the reply."""
    found = Q()
    for phrase, single in TERM.findall(text):
        word = phrase or single
        # SQLite ignores the case of ASCII letters only.
        spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
        spellings |= {word.replace("’", "'"), word.replace("'", "’")}
        anywhere = Q()
        for spelling in spellings:
            anywhere |= Q(message__icontains=spelling) | Q(text__icontains=spelling)
        found &= anywhere
    return found
