"""Follow a guide of docs/guides/ as a reader would, and hold what it shows to what is printed."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.helpers import closed_port, eventually
from tests.install import Install

ROOT = Path(__file__).parents[1]
GUIDES = ROOT / "docs/guides"
EXAMPLE = ROOT / "benchmarks/example"


@dataclass
class Step:
    """An `sh` block, and the `output` blocks that follow it."""

    commands: str
    shown: str = ""


def blocks_of(name):
    text = (GUIDES / f"{name}.md").read_text()
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def first_missing(shown, printed):
    """Each line must be a whole printed line, in order. "…" stands for text that varies or is left out."""
    lines = iter(printed.splitlines())
    for line in filter(str.strip, shown.splitlines()):
        pattern = ".*".join(map(re.escape, line.split("…")))
        if not any(re.fullmatch(pattern, other.rstrip()) for other in lines):
            return line
    return None


class Guide:
    def __init__(self, name, folder):
        """A guide with no folder of its own uses the example's prompt and cases."""
        self.folder = folder / name
        if (GUIDES / name).is_dir():
            shutil.copytree(GUIDES / name, self.folder)
        else:
            self.folder.mkdir()
            shutil.copy(EXAMPLE / "prompt.md", self.folder)
            shutil.copy(EXAMPLE / "cases.csv", self.folder)
        self.install = Install(folder)
        self.install.env.pop("RATCHET_MODEL")
        self.env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        self.env |= self.install.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.env["OPENAI_API_KEY"] = "none"
        self.exported = folder / "exported.sh"
        self.exported.touch()
        self.steps = []
        files = [path.read_text() for path in self.folder.iterdir() if path.is_file()]
        for kind, text in blocks_of(name):
            if kind == "sh":
                self.steps.append(Step(text))
            elif kind == "output":
                self.steps[-1].shown += text
            elif kind != "yaml":  # The workflow, which test_three_questions.py runs.
                assert any(text in file for file in files), text

    def follow(self, until=None):
        """Take the steps that are left, or those before the next one that holds `until`."""
        self.take(self.steps.pop(0))
        while self.steps and not (until and until in self.steps[0].commands):
            self.take(self.steps.pop(0))

    def take(self, step):
        done = subprocess.run(
            ["bash", "-ec", f'. "$0"\n{step.commands}export -p > "$0"', self.exported],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        print(f"$ {step.commands}{done.stdout}")
        assert done.returncode == 0 and "Traceback" not in done.stdout, done.stdout
        missing = first_missing(step.shown, done.stdout)
        assert not missing, f"The guide shows:\n{missing}\nThe command printed:\n{done.stdout}"

    @contextmanager
    def serving(self, usual_port):
        """Leave the next step running, as in another terminal, on a free port."""
        port = closed_port()
        for step in self.steps:
            step.commands = step.commands.replace(str(usual_port), str(port))
        self.log = self.folder.parent / "server.log"
        with self.log.open("w") as log:
            server = subprocess.Popen(
                ["bash", "-c", f"exec {self.steps.pop(0).commands}"],
                cwd=self.folder,
                env=self.env,
                stdout=log,
            )

        def is_up():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(is_up)
            yield
        finally:
            server.terminate()
            server.wait(60)
