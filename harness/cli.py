"""The `ratchet` command."""

import io
import os
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "harness.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    clash = name_clash()
    if clash:
        if "--json" in sys.argv:
            import json

            print(json.dumps({"error": clash}))
        sys.exit(clash)
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(overview())
        return

    from django.core.management import execute_from_command_line

    from harness.errors import RatchetError

    try:
        execute_from_command_line(["ratchet", *sys.argv[1:]])
    except RatchetError as error:
        sys.exit(str(error))


def name_clash() -> str:
    """Say so if another package answers to `agents`. It is looked for, and not imported."""
    if any(any(Path(folder).glob("openai_agents-*.dist-info")) for folder in sys.path):
        # Installed side by side, the two overwrite each other's files, and removing one damages the other.
        return (
            "Ratchet cannot share a Python environment with openai-agents, because both are imported as `agents`. "
            "Install Ratchet in an environment of its own (`make run` in its folder does, or `pipx install .`). "
            "To repair this one for your app, run: "
            "pip uninstall ratchet && pip install --force-reinstall --no-deps openai-agents"
        )
    found = find_spec("agents")
    if found and found.origin and not Path(found.origin).resolve().is_relative_to(ROOT / "agents"):
        return (
            f"Python finds {found.origin} in place of Ratchet's own `agents` package. "
            "Take it off PYTHONPATH, or install Ratchet in an environment of its own."
        )
    if not found or not found.origin:
        return "Ratchet's `agents` package is damaged, as happens when openai-agents is removed. Install Ratchet again."
    return ""


def overview() -> str:
    """List the commands by their docstrings. Importing them would start Django, which is slow."""
    import ast

    lines = ["usage: ratchet COMMAND [--help] [--json]", ""]
    for app in ("harness", "agents", "benchmarks"):
        for path in sorted((ROOT / app / "management" / "commands").glob("[a-z]*.py")):
            lines.append(f"  {path.stem:<18}{ast.get_docstring(ast.parse(path.read_bytes()))}")
    return "\n".join(lines)
