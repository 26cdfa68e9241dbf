"""Does importing ten times the cases take ten times as long? Run: python -m tests.perf.import_cases"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def measure(folder, cases):
    """Return the whole command's seconds and peak megabytes."""
    env = os.environ | {"RATCHET_HOME": str(folder / f"home{cases}")}
    rows = "".join(
        f"Customer {n} writes a message of ordinary length about their order,queue{n % 7}\n"
        for n in range(cases)
    )
    (folder / "cases.csv").write_text("input,expected\n" + rows)
    (folder / "prompt.md").write_text("Route it.")
    options = {"env": env, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([*MANAGE, "create_agent", "a", "--prompt", "prompt.md"], check=True, **options)
    started = time.perf_counter()
    process = subprocess.Popen([*MANAGE, "import_benchmark", "a", "cases.csv"], **options)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        base, small, large = (measure(Path(name), cases) for cases in (1, 5_000, 50_000))
    for position, unit in enumerate(("s", "MB")):
        few, many = small[position] - base[position], large[position] - base[position]
        print(
            f"Past start-up ({base[position]:.1f} {unit}): 5,000 cases {few:.1f}, 50,000 {many:.1f}, ratio {many / few:.1f}"
        )
