"""Choose the live scores that a rewriter learns from. It sees their exchanges only if an approver has allowed it."""

from django.db.models import QuerySet

from agents import variables
from agents.example_bank import likeness
from agents.models import Agent, Reply, Score
from agents.proposals import screening
from agents.proposals.rewriter import room_for_evidence
from harness import excerpts

MOST_SHOWN = 6
NEWEST_READ = 1000


def worst(agent: Agent, scores: QuerySet[Score]) -> list[tuple[Reply, Score]]:
    """Each message once, and none that is also a validation or holdout case."""
    scores = scores.exclude(reply=None)
    newest = scores.order_by("-pk").values_list("pk", flat=True)[:NEWEST_READ]
    low = scores.filter(pk__in=list(newest), composite__lt=agent.settings.target)
    taken = screening.held_out(agent)
    found = []
    for score in low.select_related("reply").order_by("composite", "-pk"):
        assert score.reply
        if likeness(score.reply.message) not in taken:
            taken.add(likeness(score.reply.message))
            found.append((score.reply, score))
        if len(found) == MOST_SHOWN:
            break
    return found


def newest(agent: Agent, scores: QuerySet[Score], most: int) -> list[Score]:
    """Those whose notes a rewriter may read: none is about a validation or holdout case."""
    held_out = screening.held_out(agent)
    recent = scores.select_related("reply").order_by("-pk")[: 10 * most]
    return [score for score in recent if not score.reply or likeness(score.reply.message) not in held_out][
        :most
    ]


def shown(chosen: list[tuple[Reply, Score]], model: str) -> list[dict[str, object]]:
    room = room_for_evidence(model) // len(chosen)
    return [_exchange(reply, score, room) for reply, score in chosen]


def _exchange(reply: Reply, score: Score, room: int) -> dict[str, object]:
    texts = {"message": reply.message, "reply": reply.text, "note": score.rationale}
    values = {f"variable {name}": text for name, text in variables.as_texts(reply.vars).items()}
    return {**excerpts.fitted(texts | values, room), "out_of_10": round(score.composite, 1)}
