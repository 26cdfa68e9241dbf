"""Does an import of logs take flat memory and linear time? Run: python -m tests.perf.import_logs"""

import csv
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.install import MANAGE

SIZES = (10_000, 100_000)
REPLY = "Open Orders, choose the parcel, and press Track. It should arrive within 3 days. " * 4


def exchange(number):
    message = f"Where is order {number}? Write to user{number}@example.com or call +44 20 7946 0958."
    return {"conversation": f"c{number // 3}", "message": message, "reply": REPLY}


def write(path, size):
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, list(exchange(0)))
            writer.writeheader()
            writer.writerows(map(exchange, range(size)))
            return
        for row in map(exchange, range(size)):
            messages = [{"role": "user", "content": row["message"]}, {"role": "assistant", "content": REPLY}]
            print(json.dumps({"conversation": row["conversation"], "messages": messages}), file=file)


def measure(folder, *arguments):
    """The whole command's seconds and peak megabytes, and how many it added."""
    started = time.perf_counter()
    with (folder / "said").open("w+") as said:
        process = subprocess.Popen(
            [*MANAGE, "import_logs", "a", *arguments, "--json"], stdout=said, stderr=subprocess.DEVNULL
        )
        _, _, usage = os.wait4(process.pid, 0)
        said.seek(0)
        return time.perf_counter() - started, usage.ru_maxrss / 1024, json.load(said)["added"]


if __name__ == "__main__":
    for name, options in (("logs.jsonl", []), ("logs.csv", ["--mask"])):
        for size in SIZES:
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                os.environ["RATCHET_HOME"] = str(folder / "home")
                (folder / "prompt.md").write_text("Help.")
                subprocess.run(
                    [*MANAGE, "create_agent", "a", "--prompt", folder / "prompt.md"],
                    check=True,
                    capture_output=True,
                )
                write(folder / name, size)
                for turn in ("first", "again"):
                    seconds, megabytes, added = measure(folder, folder / name, *options)
                    print(
                        f"{name} {options} {size:,}, {turn}: {seconds:.1f} s, {megabytes:.0f} MB, added {added:,}"
                    )
