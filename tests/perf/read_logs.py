"""How long do logs take to read and mask, and in how much memory? Run: python -m tests.perf.read_logs [EXCHANGES]"""

import csv
import gzip
import json
import os
import resource
import sys
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ANSWER = (
    "Thank you for waiting. Your parcel left our warehouse on 2026-03-04, and should be with you soon. " * 3
)


def flat(number):
    message = f"Where is order {10_000_000 + number}?"
    if number % 10 == 0:
        message += " I am ann@example.org, on +44 20 7946 0958."
    return {"time": 1772619300 + number, "user": f"u{number // 4}", "message": message, "reply": ANSWER}


def rated(number):
    return flat(number) | {"rating": number % 2}


def transcript(number):
    said = [{"role": "user", "content": flat(number)["message"]}, {"role": "assistant", "content": ANSWER}]
    return {"messages": [{"role": "system", "content": "Be kind."}, *said]}


def pair(number):
    *asked, answer = transcript(number)["messages"]
    response = {"id": f"chatcmpl-{number:024x}", "choices": [{"message": answer}]}
    return {"request": {"messages": asked}, "response": response}


def run(number):
    words = {"inputs": {"question": flat(number)["message"]}, "outputs": {"output": ANSWER}}
    return {
        "id": str(uuid.UUID(int=number)),
        "run_type": "chain",
        "start_time": "2026-03-04T10:15:00",
    } | words


FILES = {
    "flat.csv": flat,
    "rated.csv": rated,
    "transcripts.jsonl": transcript,
    "pairs.json": pair,
    "langsmith.jsonl.gz": run,
}


def write(path, exchanges):
    records = map(FILES[path.name], range(exchanges))
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, FILES[path.name](0))
            writer.writeheader()
            writer.writerows(records)
        elif path.suffix == ".json":
            file.write('{"data": [' + json.dumps(next(records)))
            file.writelines("," + json.dumps(record) for record in records)
            file.write("]}")
        else:
            file.writelines(json.dumps(record) + "\n" for record in records)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(path):
    import django

    django.setup()
    from agents.logs.masking import masked
    from agents.logs.readers.files import read

    before = peak_megabytes()
    started = time.process_time()
    masking = 0
    replies = 0
    with path.open("rb") as file:
        for past in read(file, path.name):
            paused = time.process_time()
            masked(past)
            masking += time.process_time() - paused
            replies += 1
    reading = time.process_time() - started - masking
    grown = peak_megabytes() - before
    return (
        f"{path.name:20} {replies:,} replies: read {reading:.0f} s, masked {masking:.0f} s, +{grown:.0f} MB"
    )


if __name__ == "__main__":
    exchanges = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["RATCHET_HOME"] = temporary
        os.environ["DJANGO_SETTINGS_MODULE"] = "harness.settings"
        for name in FILES:
            write(Path(temporary, name), exchanges)
            with ProcessPoolExecutor(1) as pool:
                print(pool.submit(measure, Path(temporary, name)).result())
