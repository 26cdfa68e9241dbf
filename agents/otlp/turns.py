"""Find the user's turns in a trace, and in each the model call that answered. Order of arrival plays no part."""

import json
import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import zip_longest

from agents.otlp.operations import Operation
from harness.llm.calls import Message, last_user_turn


class Tree:
    """The spans of one trace that were kept."""

    def __init__(self, operations: list[Operation]) -> None:
        self.by_id = {operation.id: operation for operation in operations}
        self.ancestors = {operation.id: self._ancestors(operation) for operation in operations}
        # As they ended, with a child before a parent that ended at the same time.
        self.in_order = sorted(operations, key=lambda one: (one.end, -len(self.ancestors[one.id]), one.id))

    def _ancestors(self, operation: Operation) -> list[Operation]:
        """The nearest first. A sender may have made them a circle."""
        found = {operation.id: operation}
        while operation.parent_id in self.by_id and operation.parent_id not in found:
            operation = self.by_id[operation.parent_id]
            found[operation.id] = operation
        return list(found.values())[1:]

    def around(self, operation: Operation, *kinds: str) -> list[Operation]:
        return [ancestor for ancestor in self.ancestors[operation.id] if ancestor.kind in kinds]


@dataclass(frozen=True)
class Turn:
    answer: Operation
    # The calls that might have answered, and all of the turn's spans, each as they ended.
    calls: list[Operation]
    operations: list[Operation]
    # When the next turn's first span starts. Infinite for the last turn.
    next_start: float


def turns_of(tree: Tree) -> list[Turn]:
    calls = _possible_answers(tree)
    if not calls:
        return []
    answers = _earlier_answers(tree, calls)
    groups = _split(tree, answers)
    possible = {call.id for call in calls}
    turns = []
    for answer, operations, following in zip_longest(answers, groups, groups[1:]):
        own_calls = [operation for operation in operations if operation.id in possible]
        next_start = min((operation.start for operation in following or []), default=math.inf)
        if own_calls:
            turns.append(Turn(answer or _final_answer(tree, own_calls), own_calls, operations, next_start))
    return turns


def _split(tree: Tree, answers: list[Operation]) -> list[list[Operation]]:
    """What starts after an answer has ended is part of the next turn."""
    ends = [answer.end for answer in answers]
    groups: list[list[Operation]] = [[] for _ in range(len(answers) + 1)]
    for operation in tree.in_order:
        groups[bisect_right(ends, operation.start)].append(operation)
    return groups


def _possible_answers(tree: Tree) -> list[Operation]:
    """An agent's own span serves where no model call has content, as when the agent runs elsewhere."""
    for kind in ("model", "agent"):
        calls = [call for call in tree.in_order if call.kind == kind and call.has_content]
        calls = [call for call in calls if not tree.around(call, "helper")]
        if calls:
            # The whole agent may be a tool of another.
            return [call for call in calls if not tree.around(call, "tool")] or calls
    return []


def _earlier_answers(tree: Tree, calls: list[Operation]) -> list[Operation]:
    """The calls whose question and answer a later call has as its history, with a new message after them."""
    by_text: dict[str, Operation] = {}
    answers = {}
    for call in calls:
        asked, answered = _previous_exchange(call.request)
        earlier = by_text.get(answered) if answered else None
        if earlier and _is_earlier_turn(tree, earlier, call) and asked in _last_message(earlier.request):
            answers[earlier.id] = earlier
        by_text[call.text.strip()] = call
    return [call for call in calls if call.id in answers]


def _previous_exchange(request: list[Message]) -> tuple[str, str]:
    history = request[: last_user_turn(request)]
    while history and history[-1]["role"] != "assistant":
        history.pop()
    if not history:
        return "", ""
    return _last_message(history), history[-1]["content"].strip()


def _last_message(request: list[Message]) -> str:
    message = request[last_user_turn(request)]
    return message["content"].strip() if message["role"] == "user" else ""


def _is_earlier_turn(tree: Tree, first: Operation, second: Operation) -> bool:
    """Inside one run of an agent, a new "user" message is its own: an observation, or a call to try again."""
    runs = {agent.id for agent in tree.around(first, "agent")}
    in_one_run = any(agent.id in runs for agent in tree.around(second, "agent"))
    return first.start < first.end <= second.start and not in_one_run


def _final_answer(tree: Tree, calls: list[Operation]) -> Operation:
    """The last call, unless the agent or chain around it says that it gave what an earlier one wrote."""
    last = calls[-1]
    outputs = [run.text.strip() for run in tree.around(last, "agent", "chain") if run.text]
    if not outputs:
        return last
    written = [call for call in calls if call.text.strip()]
    given = [call for call in written if call.text.strip() == outputs[-1]]
    given = given or [call for call in written if _is_value_in(call.text, outputs[-1])]
    return given[-1] if given else last


def _is_value_in(text: str, output: str) -> bool:
    return json.dumps(text) in output or json.dumps(text, ensure_ascii=False) in output
