"""Change a stored reply when a late span has changed it. Call these in a transaction, with the reply locked."""

from django.db.models import Q

from agents.live import feedback_metrics, tallies
from agents.live.records import Record
from agents.logs import storing
from agents.logs.past_replies import PastReply
from agents.models import Agent, Conversation, Feedback, Reply, Trace

# What the judge is shown, and what its score is counted under.
JUDGED_FIELDS = ("context", "message", "text", "tool_calls", "vars", "version_id", "conversation_id")
FOR_THE_JUDGE = (Reply.State.WAITING, Reply.State.SCORED, Reply.State.UNSCORED)


def rewrite(agent: Agent, old: Reply, past: PastReply) -> None:
    """It keeps its address and people's feedback. It keeps its score too, unless what the judge saw has changed."""
    (record,) = storing.records_of(agent, [past])
    new = record.as_reply(_conversation(record).pk, counts=False)
    new.pk = old.pk
    _replace_usage(old, record)
    trace = record.as_trace()
    trace.pk = old.trace_id
    trace.save()
    new.trace = trace
    if _is_judged_alike(old, new):
        new.save(update_fields=["public_id", "trace", "created_at"])
        Feedback.copy_from_replies(reply=new)
        return
    _remove_scores(old)
    # Saving it whole takes it from the worker that may be judging it, which then saves nothing.
    new.save()
    Feedback.copy_from_replies(reply=new)
    if new.state != Reply.State.FAILED:
        feedback_metrics.note_tool_failures(new)
    _delete_if_empty(old.conversation)


def remove(old: Reply) -> None:
    _replace_usage(old, None)
    _remove_scores(old)
    old.delete()
    Trace.objects.filter(pk=old.trace_id or 0).delete()
    _delete_if_empty(old.conversation)


def _conversation(record: Record) -> Conversation:
    ref = record.conversation
    defaults = {"version_id": ref.version_id, "counting": False, "created_at": record.ended_at}
    locking = Conversation.objects.select_for_update(no_key=True)
    return locking.get_or_create(agent=ref.agent, key=ref.key, defaults=defaults)[0]


def _is_judged_alike(old: Reply, new: Reply) -> bool:
    if any(getattr(old, name) != getattr(new, name) for name in JUDGED_FIELDS):
        return False
    if new.state == Reply.State.WAITING:
        return old.state in FOR_THE_JUDGE
    return (old.state, old.note) == (new.state, new.note)


def _remove_scores(old: Reply) -> None:
    """With all else that Ratchet worked out from the old text."""
    for score in old.scores.all():
        tallies.remove_score(score)
    own = old.feedback.filter(
        Q(name=feedback_metrics.TOOL_FAILURES) | Q(name__startswith=feedback_metrics.SECOND_JUDGE)
    )
    traces = [old.judge_trace_id, *own.values_list("trace", flat=True)]
    own.delete()
    Trace.objects.filter(pk__in=[pk for pk in traces if pk]).delete()


def _replace_usage(old: Reply, record: Record | None) -> None:
    tallies.remove_usage(Reply.objects.filter(pk=old.pk))
    usage = tallies.UsageSums()
    if record:
        record.add_to(usage)
    usage.save()


def _delete_if_empty(conversation: Conversation) -> None:
    """Its judge's traces go too, since erasing the conversation that the reply moved to would miss them."""
    if not conversation.replies.exists():
        Trace.objects.filter(agent=conversation.agent_id, conversation_key=conversation.key).delete()
        conversation.delete()
