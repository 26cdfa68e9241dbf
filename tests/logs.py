"""Logged replies for tests, stored as an import stores them."""

import json

from agents.logs import importing, storing
from agents.logs.past_replies import PastReply
from benchmarks.replay import start as replays
from tests.helpers import finish, live_marks, propose

BETTER = "Route the ticket. Give steps."
OLD_PROMPT = "You are the old bot."


def past(number, message=None, reply="It depends.", before=(), after=(), **fields):
    messages = [
        {"role": "system", "content": OLD_PROMPT},
        *before,
        {"role": "user", "content": message or f"Where is order {number}?"},
        *after,
    ]
    return PastReply(
        **{"id": f"r{number}", "conversation": f"c{number}"} | fields, messages=messages, reply=reply
    )


def tool_turn(name, arguments, result):
    call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": name, "content": result},
    ]


def add_logs(agent, replies, **options):
    """`replies` may be how many."""
    if isinstance(replies, int):
        replies = [past(number) for number in range(replies)]
    record = importing.begin(agent, "logs.jsonl", mask=False, **options)
    for start in range(0, len(replies), storing.BATCH):
        record.added += len(storing.add(agent, replies[start : start + storing.BATCH], record))
    record.save()
    return record


def helpful(request):
    """An agent that is as helpful as its prompt says."""
    if "steps" in request.system:
        return "Open Orders, then Track."
    return "No." if "curt" in request.system else "It depends."


def judge_of_help(request):
    marks = {"Open Orders, then Track.": 9, "No.": 1}
    return live_marks(marks.get(request.material["reply"], 4), f"On: {request.material['message']}")


def replayed(agent, prompt=BETTER, sample=200, **options):
    proposal = propose(agent, prompt)
    job = finish(replays.replay(proposal, sample, **options))
    proposal.refresh_from_db()
    return proposal, job
