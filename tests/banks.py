"""A scripted embedder, a model that learns only from the last example, and versions with a bank."""

import re
import zlib

from agents import example_bank
from agents.example_bank import Example, Settings
from agents.files import with_examples
from tests.helpers import QUEUES, right

EMBEDDER = "openai/embedder"


def by_queue(text):
    """Tickets of one queue are near each other, and the nearer the closer their numbers are."""
    number = int(next(iter(re.findall(r"\d+", text)), 0))
    return [5.0 * (queue in text.lower()) for queue in QUEUES] + [number / 100, 1.0]


def answers_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "assistant"]


def copycat(request):
    return (answers_in(request) or ["refund"])[-1]


def ticket(number):
    return Example(f"Ticket {number:03} is about {QUEUES[number % 3]}", QUEUES[number % 3])


def with_bank(files, bank=None, **settings):
    files = example_bank.with_bank(files, bank or [ticket(number) for number in range(100, 130)])
    files = example_bank.with_settings(files, Settings(**{"embedder": EMBEDDER} | settings))
    return with_examples(files, [Example("A fixed question", "fixed")])


def give_bank(agent, bank=None, **settings):
    return agent.save_edit(agent.current, with_bank(agent.current.files, bank, **settings), "ada")


def luck(request):
    """The same for a case each time, from 0 to 99."""
    return zlib.crc32(request.last.encode()) % 100


def better_with_few_examples(request):
    skill = {0: 10, 1: 90, 2: 70, 3: 60}.get(len(answers_in(request)), 20)
    return right(request) if luck(request) < skill else "none"
