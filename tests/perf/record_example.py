"""Make the example's recording again from a real run. Run, on a quiet machine: python -m tests.perf.record_example"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Without the last recording, so that the new one's proposal is number 1, as it is where it gets loaded.
RUN = """
from benchmarks import example
from harness.jobs.follow import wait_for
from harness.models import Milestone

Milestone.first_time("recording")
print(wait_for(example.add(), print)["summary"])
"""
COMMANDS = [
    ["migrate", "--verbosity", "0"],
    ["shell", "--verbosity", "0", "--command", RUN],
    ["approve", "1"],
    ["export_agent", "support-router", "-o", "recording.tar.gz"],
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"RATCHET_HOME": folder, "PYTHONPATH": str(ROOT)}
        env.pop("DATABASE_URL", None)
        for command in COMMANDS:
            subprocess.run([sys.executable, ROOT / "manage.py", *command], cwd=folder, env=env, check=True)
        recording = (Path(folder) / "recording.tar.gz").read_bytes()
    (ROOT / "benchmarks/example/recording.tar.gz").write_bytes(recording)
