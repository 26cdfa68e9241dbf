"""Turn a poor live reply into a benchmark case."""

from django.db import transaction

from agents.models import Reply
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
    values = {name: value for name, value in reply.vars.items() if not is_private(name)}
    draft = Draft(reply.message, Rubric(criteria=[Criterion(text, 10)]), context, tags=["live"], vars=values)
    benchmark, _ = reply.agent.benchmarks.get_or_create(name=BENCHMARK)
    existing = benchmark.cases().filter(fingerprint=draft.fingerprint).first()
    if existing:
        return existing
    return revisions.add(benchmark, draft)
