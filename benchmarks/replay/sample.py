"""Choose the logged requests that a replay runs: one from each of some conversations that can count as proof."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from agents import variables
from agents.live.requests import earlier_turns
from agents.models import Agent, Proposal, Reply, Version
from agents.models.conversation import ONLY_TOOLS
from agents.proposals import learned
from agents.runtime import prompt
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Case
from benchmarks.cases.quotes import Quotes
from benchmarks.cases.rubric import Rubric
from benchmarks.cases.splits import HOLDOUT
from harness.text import digest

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
    left_out: Counter[str] = field(default_factory=Counter)


def draw(proposal: Proposal, size: int) -> Sample:
    """The order owes nothing to a score or to chance, so trying again meets the same conversations."""
    screen = _Screen(proposal)
    sample = Sample()
    for conversation_key, reply in _in_order(proposal.agent):
        fingerprint = screen.fingerprint(reply)
        reason = screen.why_not(conversation_key, reply, fingerprint)
        if not reason and fingerprint in sample.requests:
            reason = REPEATED
        if reason:
            sample.left_out[reason] += 1
        else:
            sample.requests[fingerprint] = reply.pk
        if len(sample.requests) == size:
            break
    return sample


def _in_order(agent: Agent) -> Iterator[tuple[str, Reply]]:
    """Each conversation once, by a digest of its key, with one of its turns."""
    newest = agent.conversations.order_by("-pk").values_list("pk", "key")[:NEWEST_CONVERSATIONS]
    ordered = sorted((learned.key_of_conversation(key), pk) for pk, key in newest)
    last_key = ""
    for start in range(0, len(ordered), AT_ONCE):
        batch = ordered[start : start + AT_ONCE]
        turns = _one_turn_each([pk for _, pk in batch])
        for key, pk in batch:
            # One that came both live and in a log has two rows, next to each other.
            if pk in turns and key != last_key:
                last_key = key
                yield key, turns[pk]


def _one_turn_each(conversation_ids: list[int]) -> dict[int, Reply]:
    turns = defaultdict(list)
    replies = Reply.objects.filter(conversation__in=conversation_ids).exclude(note=ONLY_TOOLS)
    for conversation, public_id, pk in replies.values_list("conversation", "public_id", "pk"):
        turns[conversation].append((digest(public_id), pk))
    chosen = Reply.objects.filter(pk__in=[min(found)[1] for found in turns.values()])
    return {
        reply.conversation_id: reply for reply in chosen.only("conversation", "context", "message", "vars")
    }


class _Screen:
    """Says which requests cannot test this proposal."""

    def __init__(self, proposal: Proposal) -> None:
        versions = (proposal.parent, proposal.candidate)
        self.learned = learned.by_any_rewriter(proposal.agent) | _optimized_on(proposal.agent)
        self.seen = _seen_by_editor(proposal)
        self.quotes = Quotes(*versions)
        self.needed = [name for version in versions for name in prompt.needed_variables(version.files)]
        self.used = variables.keys_for(
            *(name for version in versions for name in prompt.all_variables(version.files))
        )

    def fingerprint(self, reply: Reply) -> str:
        """A case's, had the request become one. Metadata such as a request's id makes no duplicate look new."""
        values = {name: value for name, value in reply.vars.items() if name in self.used or not reply.message}
        return Draft(reply.message, Rubric(), earlier_turns(reply), vars=values).fingerprint

    def why_not(self, conversation_key: str, reply: Reply, fingerprint: str) -> str:
        if not variables.described(reply.message, reply.vars).strip():
            return EMPTY
        if conversation_key in self.learned or (
            reply.message and learned.key_of(reply.message) in self.learned
        ):
            return LEARNED
        if fingerprint in self.seen:
            return SEEN
        if reply.message in self.quotes or variables.described(reply.message, reply.vars) in self.quotes:
            return QUOTED
        missing = variables.missing(self.needed, reply.vars)
        if missing:
            return f"with no value for {variables.braced(missing[0])}"
        return ""


def _optimized_on(agent: Agent) -> set[str]:
    """Logged messages may have become cases, which the optimizer has since learned from."""
    searched = agent.benchmarks.filter(series__rounds__isnull=False)
    cases = Case.objects.filter(benchmark__in=searched).exclude(split=HOLDOUT)
    return set(map(learned.key_of, cases.values_list("input", flat=True)))


def _seen_by_editor(proposal: Proposal) -> set[str]:
    """An edit of a proposal is made with that one's replay in view."""
    seen: set[str] = set()
    was_edited = False
    while proposal.replaces:
        was_edited = was_edited or proposal.candidate.origin == Version.Origin.EDITED
        proposal = proposal.replaces
        if was_edited:
            seen.update(*proposal.replays.exclude(result={}).values_list("fingerprints", flat=True))
    return seen
