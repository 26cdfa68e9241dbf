"""The client against a real server, which is then frozen. Run: PYTHONPATH=client python -m tests.perf.client"""

import time
from statistics import median

import psutil
from ratchet_client import Client

from tests.perf.common import scratch

REPORTS = 5000


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def measure_prompts(ratchet):
    times = [seconds(ratchet.prompt, "router", number) for number in range(500)]
    print(f"prompt: median {1000 * median(times):.1f} ms")


def measure_reports(ratchet, conversations):
    prompts = [ratchet.prompt("router", number) for number in range(conversations)]
    started = time.perf_counter()
    cpu_before = time.process_time()
    times = [
        seconds(ratchet.report, prompts[n % conversations], "Hi " * 50, "Yes " * 200) for n in range(REPORTS)
    ]
    assert ratchet.flush(300) and not ratchet.stats.dropped
    rate = REPORTS / (time.perf_counter() - started)
    print(
        f"report, {conversations} conversations: median {1e6 * median(times):.0f} µs, {rate:.0f} stored a second"
    )
    print(f"  the client's CPU for each: {1000 * (time.process_time() - cpu_before) / REPORTS:.2f} ms")


def measure_outage(ratchet, processes):
    times = []
    for process in processes:
        process.suspend()
    try:
        while len(times) < 300:
            times.append(seconds(ratchet.prompt, "router", len(times)))
            time.sleep(0.01)
    finally:
        for process in processes:
            process.resume()
    resumed = time.perf_counter()
    while ratchet.prompt("router", "back").source != "server":
        time.sleep(0.01)
    print(
        f"frozen: first {times[0]:.2f} s, then median {1e6 * median(times):.0f} µs, most {max(times[1:]):.2f} s"
    )
    print(f"its return was noticed in {time.perf_counter() - resumed:.2f} s")


def main():
    with scratch() as (install, _):
        install.add_router()
        install.shell("s = Agent.objects.get().settings; s.sampled_share = 0; s.store()")
        key = install.run("create_key", "router")["key"]
        install.serve(has_owner=True)
        with Client(install.url, key, timeout=60) as patient:
            patient.prompt("router", "warm")
        with Client(install.url, key) as ratchet:
            measure_prompts(ratchet)
            measure_reports(ratchet, 500)
            measure_reports(ratchet, 1)
            measure_outage(ratchet, psutil.Process(install.server.pid).children(recursive=True))


if __name__ == "__main__":
    main()
