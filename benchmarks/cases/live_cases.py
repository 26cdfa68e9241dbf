"""Turn a poor live reply into a benchmark case."""

from typing import Any

from django.db import transaction

from agents.models import Reply
from agents.runtime.prompt import all_variables
from agents.variables import keys_for
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft, is_private
from benchmarks.cases.models import Case
from benchmarks.cases.rubric import Criterion, Rubric

# A benchmark of their own, so that each new case does not start a new revision of the main one.
BENCHMARK = "from-live"
STANDARD = "The reply answers this specific message directly, completely and with concrete steps."


@transaction.atomic
def from_reply(reply: Reply) -> Case:
    score = reply.scores.last()
    text = STANDARD
    if score:
        text += f" It avoids this weakness of an earlier reply: {score.rationale}"
    context = [turn for turn in reply.context if turn["role"] in ("user", "assistant") and turn["content"]]
    draft = Draft(
        reply.message, Rubric(criteria=[Criterion(text, 10)]), context, tags=["live"], vars=_variables(reply)
    )
    benchmark, _ = reply.agent.benchmarks.get_or_create(name=BENCHMARK)
    existing = benchmark.cases().filter(fingerprint=draft.fingerprint).first()
    if existing:
        return existing
    return revisions.add(benchmark, draft)


def _variables(reply: Reply) -> dict[str, Any]:
    """A client's metadata may also hold such things as a request's id. Only a target could have a use for those."""
    named = keys_for(*all_variables((reply.version or reply.agent.current).files))
    wanted = [name for name in reply.vars if name in named or reply.agent.target]
    return {name: reply.vars[name] for name in wanted if not is_private(name)}
