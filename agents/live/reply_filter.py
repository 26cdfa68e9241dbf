import re
from collections.abc import Callable
from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q

from agents.live import feedback_metrics, shortfalls
from agents.live.tallies import NO_VERSION
from agents.models import Agent, Feedback, Reply, ThemeMember
from harness.errors import RatchetError

MOST_LISTED = 5000
TERM = re.compile(r'["“]([^"“”]+)["”]|([^\s"“”]+)')


class ReplyFilter(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200, widget=forms.SearchInput)
    version = forms.IntegerField(required=False, min_value=NO_VERSION)
    at_least = forms.FloatField(label="Score from", required=False)
    at_most = forms.FloatField(label="Score up to", required=False)
    rating = forms.ChoiceField(required=False, choices=[("", "Any"), ("down", "Down"), ("up", "Up")])
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    state = forms.ChoiceField(
        required=False, choices=[("", "Any"), *Reply.State.choices, ("abandoned", "Abandoned")]
    )

    signal = forms.CharField(required=False, widget=forms.HiddenInput)
    theme = forms.IntegerField(required=False, widget=forms.HiddenInput)
    log = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def newest(self, agent: Agent) -> list[int]:
        """The ids of the replies that match. Counting them all would be slow, so it stops at a limit."""
        self.is_valid()
        lookups: dict[str, Callable[[Any], Q]] = {
            "q": _holding,
            "version": lambda number: _of_version(agent, number),
            "at_least": lambda score: Q(composite__gte=score),
            "at_most": lambda score: Q(composite__lte=score),
            "rating": lambda way: Q(pk__in=feedback_metrics.rated(agent, is_up=way == "up").values("reply")),
            "since": lambda day: Q(created_at__gte=datetime.combine(day, time.min, UTC)),
            "until": lambda day: Q(created_at__lte=datetime.combine(day, time.max, UTC)),
            "state": lambda state: shortfalls.KINDS.get(state, Q(state=state)),
            "signal": lambda name: Q(Exists(Feedback.objects.filter(reply=OuterRef("pk"), name=name))),
            "theme": lambda pk: Q(pk__in=ThemeMember.objects.filter(theme=pk).values("reply")),
            "log": lambda pk: Q(log_import=pk),
        }
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        filters = [lookups[name](value) for name, value in given.items()]
        return list(agent.replies.filter(*filters).order_by("-pk").values_list("pk", flat=True)[:MOST_LISTED])

    def all_or_refuse(self, agent: Agent) -> list[int]:
        """For an action, which must not take in more than was meant because a field was passed over."""
        if not self.is_valid():
            raise RatchetError("That filter is not valid. Correct it first.")
        ids = self.newest(agent)
        if not ids:
            raise RatchetError("No reply matches that now.")
        return ids


def _of_version(agent: Agent, number: int) -> Q:
    if number == NO_VERSION:
        return Q(version=None)
    return Q(version=agent.versions.filter(number=number).first() or 0)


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
