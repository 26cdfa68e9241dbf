"""Choose the logged requests that a replay runs: one from each of some conversations that can count as proof."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models.functions import Left, Length

from agents import variables
from agents.live.requests import earlier_turns
from agents.models import Agent, Proposal, Reply, Version
from agents.models.conversation import ONLY_TOOLS
from agents.proposals import learned
from agents.runtime import prompt
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Case, CaseSource
from benchmarks.cases.quotes import Quotes
from benchmarks.cases.rubric import Rubric
from benchmarks.cases.splits import HOLDOUT
from harness.errors import RatchetError
from harness.text import count, digest

NEWEST_CONVERSATIONS = 100_000
AT_ONCE = 200

# Each completes “Left out: 12 conversations ...”.
LEARNED = "that a rewriter learned from"
SEEN = "whose replay this edit was made in view of"
QUOTED = "that one of the two versions quotes"
REPEATED = "with the same request as another"
EMPTY = "with no request"


@dataclass
class Sample:
    # By fingerprint: the id of the reply whose request it is.
    requests: dict[str, int] = field(default_factory=dict)
    conversations: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _Conversation:
    key: str
    # The turn with the longest message, since a greeting or a thank-you tells two prompts apart least.
    turn: Reply
    # The time and the start of each turn. A conversation that was imported under two names has them in common.
    moments: set[tuple[datetime, str]]


def draw(proposal: Proposal, size: int) -> Sample:
    """The order owes nothing to a score or to chance, so trying again meets the same conversations.

    The proposal need not be saved.
    """
    screen = _Screen(proposal)
    sample = Sample()
    moments: set[tuple[datetime, str]] = set()
    for conversation in _in_order(proposal.agent):
        fingerprint = screen.fingerprint(conversation.turn)
        reason = screen.why_not(conversation.key, conversation.turn, fingerprint)
        if not reason and (fingerprint in sample.requests or conversation.moments & moments):
            reason = REPEATED
        if reason:
            sample.left_out[reason] += 1
            continue
        sample.requests[fingerprint] = conversation.turn.pk
        sample.conversations.append(conversation.key)
        moments |= conversation.moments
        if len(sample.requests) == size:
            break
    if not sample.requests:
        raise RatchetError(" ".join(["No logged conversation can test this.", *sentences(sample.left_out)]))
    return sample


def sentences(left_out: dict[str, int]) -> list[str]:
    return [
        f"Left out: {count(number, 'conversation')} {reason}." for reason, number in sorted(left_out.items())
    ]


def _in_order(agent: Agent) -> Iterator[_Conversation]:
    """Each conversation once, by a digest of its key."""
    newest = agent.conversations.order_by("-pk").values_list("pk", "key")[:NEWEST_CONVERSATIONS]
    # One that came both live and in a log has two rows.
    ids = defaultdict(list)
    for pk, key in newest:
        ids[learned.key_of_conversation(key)].append(pk)
    ordered = sorted(ids)
    for start in range(0, len(ordered), AT_ONCE):
        yield from _read({pk: key for key in ordered[start : start + AT_ONCE] for pk in ids[key]})


def _read(keys: dict[int, str]) -> list[_Conversation]:
    turns = defaultdict(list)
    moments = defaultdict(set)
    replies = Reply.objects.filter(conversation__in=keys).exclude(note=ONLY_TOOLS)
    rows = replies.values_list(
        "conversation", "pk", "public_id", "created_at", Left("message", 200), Length("message")
    )
    for conversation_id, pk, public_id, moment, start, length in rows:
        turns[keys[conversation_id]].append((length, digest(public_id), pk))
        moments[keys[conversation_id]].add((moment, start))
    chosen = {key: max(found)[-1] for key, found in turns.items()}
    by_id = Reply.objects.only("context", "message", "vars").in_bulk(chosen.values())
    return [
        _Conversation(key, by_id[chosen[key]], moments[key]) for key in sorted(chosen) if chosen[key] in by_id
    ]


class _Screen:
    """Says which requests cannot test this proposal."""

    def __init__(self, proposal: Proposal) -> None:
        versions = (proposal.parent, proposal.candidate)
        self.learned = learned.by_any_rewriter(proposal.agent) | _optimized_on(proposal.agent)
        self.seen = _seen_by_editor(proposal)
        self.quotes = Quotes(*versions)
        self.needed = [name for version in versions for name in prompt.needed_variables(version.files)]
        self.used = variables.keys_for(*prompt.all_variables(proposal.parent.files))

    def fingerprint(self, reply: Reply) -> str:
        """A case's, had the request become one. Metadata such as a request's id makes no duplicate look new."""
        values = {name: value for name, value in reply.vars.items() if name in self.used or not reply.message}
        return Draft(reply.message, Rubric(), earlier_turns(reply), vars=values).fingerprint

    def why_not(self, conversation_key: str, reply: Reply, fingerprint: str) -> str:
        whole = variables.described(reply.message, reply.vars)
        if not whole.strip():
            return EMPTY
        if conversation_key in self.learned or (
            reply.message and learned.key_of(reply.message) in self.learned
        ):
            return LEARNED
        if self.seen & {conversation_key, fingerprint}:
            return SEEN
        if reply.message in self.quotes or whole in self.quotes:
            return QUOTED
        missing = variables.missing(self.needed, reply.vars)
        if missing:
            return f"with no value for {variables.braced(missing[0])}, which a log gives as a column or under `vars`"
        return ""


def _optimized_on(agent: Agent) -> set[str]:
    """Logged conversations may have become cases, which the optimizer has since learned from."""
    searched = agent.benchmarks.filter(series__rounds__isnull=False)
    cases = Case.objects.filter(benchmark__in=searched).exclude(split=HOLDOUT)
    sources = CaseSource.objects.filter(benchmark__in=searched, fingerprint__in=cases.values("fingerprint"))
    keys = set(map(learned.key_of_conversation, sources.values_list("reply__conversation__key", flat=True)))
    for text, context in cases.values_list("input", "context"):
        keys.update(
            map(learned.key_of, [text, *(turn["content"] for turn in context if turn["role"] == "user")])
        )
    return keys


def _seen_by_editor(proposal: Proposal) -> set[str]:
    """An edit of a proposal is made with that one's replay in view."""
    seen: set[str] = set()
    was_edited = False
    while proposal.replaces:
        was_edited = was_edited or proposal.candidate.origin == Version.Origin.EDITED
        proposal = proposal.replaces
        if was_edited:
            for replay in proposal.replays.exclude(result={}):
                seen.update(replay.fingerprints, replay.conversations)
    return seen
