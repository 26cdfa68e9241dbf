"""Start-up and idle memory. Run: python -m tests.perf.server"""

import time
from statistics import median

from tests.perf.common import memory, scratch


def help_seconds(install):
    started = time.perf_counter()
    install.start("--help").communicate()
    return time.perf_counter() - started


if __name__ == "__main__":
    with scratch() as (install, _):
        print(f"--help: {median(help_seconds(install) for _ in range(5)):.2f} s")
        install.add_router()
        install.serve()
        time.sleep(15)
        print(f"An idle serve: {sum(sizes := memory(install.server)):.0f} MB in {len(sizes)} processes")
