"""The worst live exchanges, which a rewriter sees only if an approver has allowed it."""

from agents import variables
from agents.example_bank import likeness
from agents.models import Judge, Reply, Score, Version
from agents.proposals import screening
from agents.proposals.rewriter import room_for_evidence
from harness import excerpts
from harness.text import digest

MOST_SHOWN = 6
NEWEST_READ = 1000


def key_of(message: str) -> str:
    """By this, a case that is later made of the message is known to have been seen."""
    return digest(likeness(message))


def worst(version: Version, judge: Judge) -> list[tuple[Reply, Score]]:
    """Each message once, and none that is also a validation or holdout case."""
    scores = version.scores.filter(judge=judge).exclude(reply=None)
    newest = scores.order_by("-pk").values_list("pk", flat=True)[:NEWEST_READ]
    low = scores.filter(pk__in=list(newest), composite__lt=version.agent.settings.target)
    taken = screening.held_out(version.agent)
    found = []
    for score in low.select_related("reply").order_by("composite", "-pk").iterator(100):
        assert score.reply
        if likeness(score.reply.message) not in taken:
            taken.add(likeness(score.reply.message))
            found.append((score.reply, score))
        if len(found) == MOST_SHOWN:
            break
    return found


def shown(chosen: list[tuple[Reply, Score]], model: str) -> list[dict[str, object]]:
    room = room_for_evidence(model) // len(chosen)
    return [_exchange(reply, score, room) for reply, score in chosen]


def _exchange(reply: Reply, score: Score, room: int) -> dict[str, object]:
    texts = {"message": reply.message, "reply": reply.text, "note": score.rationale}
    values = {f"variable {name}": text for name, text in variables.as_texts(reply.vars).items()}
    return {**excerpts.fitted(texts | values, room), "out_of_10": round(score.composite, 1)}
