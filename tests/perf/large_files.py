"""Are small files that stand for much read or refused quickly, within 1 GB? Run: python -m tests.perf.large_files"""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.formats import swollen
from tests.perf.import_cases import MANAGE


def write(path):
    path.write_bytes(swollen.FILES.get(path.name, lambda: b"input,expected\na,b")())


def measure(folder, name):
    """The whole command's seconds, peak megabytes and last words."""
    # In a process of its own, since a child's peak starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, folder / name).result()
    with (folder / "said").open("w+") as said:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*MANAGE, "import_benchmark", "a", name], cwd=folder, stdout=said, stderr=said
        )
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        said.seek(0)
        return seconds, usage.ru_maxrss / 1024, said.read().strip().splitlines()[-1]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["RATCHET_HOME"] = str(folder / "home")
        (folder / "prompt.md").write_text("Route it.")
        subprocess.run([*MANAGE, "create_agent", "a", "--prompt", "prompt.md"], check=True, cwd=folder)
        least, _, _ = measure(folder, "one_case.csv")
        print(f"One case takes {least:.1f} s.")
        for name in swollen.FILES:
            seconds, megabytes, said = measure(folder, name)
            size = (folder / name).stat().st_size / 1000
            print(
                f"{name:26} {size:7,.0f} KB {seconds / least:5.1f} times as long {megabytes:5.0f} MB  {said[:100]}"
            )
