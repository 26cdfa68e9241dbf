"""Choosing from a bank of 10,000 with the real MiniLM: python -m tests.perf.nearest"""

import os
import random
import tempfile
import time
from statistics import median, quantiles

SIZE = 10_000
TRIES = 200
WORDS = ["card", "transfer", "refund", "late", "lost", "fee", "declined", "pending", "account", "limit"]


def message(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(6, 18)))


def timed(action):
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def main():
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    from agents import example_bank
    from agents.files import new_files
    from agents.models import Agent, Version
    from agents.runtime import bank_index
    from agents.runtime.nearest import Chooser
    from harness.llm import event_loop
    from harness.llm.embeddings import LOCAL_EMBEDDER

    rng = random.Random(0)
    bank = [example_bank.Example(f"{message(rng)} {n}", rng.choice(WORDS)) for n in range(SIZE)]
    settings = example_bank.Settings(LOCAL_EMBEDDER)
    agent = Agent.create(
        "big", example_bank.with_settings(example_bank.with_bank(new_files("Hi"), bank), settings), "perf"
    )

    def chooser():
        return Chooser(Version.objects.select_related("agent").get(pk=agent.current.pk), settings)

    print(f"Embedding the bank, once: {timed(chooser) / 1000:.1f} s")
    bank_index._slot.cache_clear()
    print(f"Loading its vectors, once in each process: {timed(chooser):.0f} ms")
    ready = chooser()
    actions = {
        "The search alone": lambda: ready.index.nearest(
            "Hi", ready.index.vectors[rng.randrange(SIZE)], settings
        ),
        "With the message's embedding": lambda: event_loop.run(
            ready.choose(message(rng), {}, is_urgent=True)
        ),
        "With reading the version too": lambda: event_loop.run(
            chooser().choose(message(rng), {}, is_urgent=True)
        ),
    }
    for name, action in actions.items():
        times = [timed(action) for _ in range(TRIES)]
        slow = quantiles(times, n=20)[-1]
        print(
            f"{name}: median {median(times):.1f} ms, 95th percentile {slow:.1f} ms, {slow / 20:.2f} of the 20 ms allowed"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"RATCHET_HOME": folder, "DJANGO_SETTINGS_MODULE": "harness.settings"}
        main()
