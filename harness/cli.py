"""The `ratchet` command."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
SHARED_ENVIRONMENT = (
    "Ratchet and openai-agents are both imported as `agents`, so they break each other in one Python environment. "
    "Install Ratchet in an environment of its own (`make run` in its folder does, or `pipx install .`). "
    "To repair this one for your app, run: pip uninstall ratchet && pip install --force-reinstall --no-deps openai-agents"
)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "harness.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _check_for_a_name_clash()
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(overview())
        return

    # Loading makes many objects and little garbage.
    gc.set_threshold(50_000)
    from django.core.management import execute_from_command_line

    from harness.errors import RatchetError

    try:
        with _scratch_home() if sys.argv[1] == "gate" else nullcontext():
            execute_from_command_line(["ratchet", *sys.argv[1:]])
    except RatchetError as error:
        sys.exit(str(error))
    finally:
        # On its way out, Python would search all that was loaded for garbage.
        gc.freeze()


@contextmanager
def _scratch_home() -> Iterator[None]:
    """An install that lasts for one command. It must be in place before the settings are read."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with TemporaryDirectory(prefix="ratchet-") as home:
        os.environ.pop("DATABASE_URL", None)
        # The user's own code would leave __pycache__ in their checkout.
        os.environ |= {"RATCHET_HOME": home, "PYTHONDONTWRITEBYTECODE": "1"}
        try:
            yield
        except KeyboardInterrupt:
            sys.exit("Cancelled.")


def _check_for_a_name_clash() -> None:
    """`agents` is also the import name of openai-agents. It is looked for here, and not imported."""
    is_shared = any(any(Path(folder).glob("openai_agents-*.dist-info")) for folder in sys.path)
    found = find_spec("agents")
    origin = Path(found.origin) if found and found.origin else None
    # Installed side by side, the two overwrite each other's files, so the path alone does not tell whose it is.
    if origin and b"harness.aliases" in origin.read_bytes():
        if is_shared:
            print(SHARED_ENVIRONMENT, file=sys.stderr)
        return
    if is_shared:
        problem = SHARED_ENVIRONMENT
    elif origin:
        problem = (
            f"Python finds {origin} in place of Ratchet's own `agents` package. "
            "Take it off PYTHONPATH, or install Ratchet in an environment of its own."
        )
    else:
        problem = "Ratchet's `agents` package is damaged, as happens when openai-agents is removed. Install Ratchet again."
    if "--json" in sys.argv:
        import json

        print(json.dumps({"error": problem}))
    sys.exit(problem)


def overview() -> str:
    """List the commands by their docstrings. Importing them would start Django, which is slow."""
    import ast

    lines = ["usage: ratchet COMMAND [--help] [--json]", ""]
    for app in ("harness", "agents", "benchmarks"):
        for path in sorted((ROOT / app / "management" / "commands").glob("[a-z]*.py")):
            lines.append(f"  {path.stem:<18}{ast.get_docstring(ast.parse(path.read_bytes()))}")
    return "\n".join(lines)
