"""Install this checkout into the running Python's environment, for `make`. It needs only the standard library.

uv does it several times faster than pip, but reads none of pip's settings. So they are handed on, and pip does the
work if one of them cannot be, or if uv fails.
"""

import ast
import os
import subprocess
import sys
from collections.abc import Mapping

PIP = [sys.executable, "-m", "pip"]
CONSTRAINTS = "constraints.txt"
# Later ones outrank earlier ones.
SECTIONS = ("global", "install", ":env:")
UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "constraint": "UV_CONSTRAINT",
    "cert": "SSL_CERT_FILE",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
    "no-cache-dir": "UV_NO_CACHE",
}
# These change neither what is installed nor where it comes from.
HARMLESS = {
    "break-system-packages",
    "cache-dir",
    "config-file",
    "disable-pip-version-check",
    "no-input",
    "progress-bar",
    "require-virtualenv",
    "retries",
    "root-user-action",
}


def pip_settings() -> dict[str, str]:
    listed = subprocess.run([*PIP, "config", "list"], capture_output=True, text=True, check=True).stdout
    settings = {}
    for section in SECTIONS:
        for line in listed.splitlines():
            if line.startswith(f"{section}."):
                name, _, value = line.removeprefix(f"{section}.").partition("=")
                settings[name] = ast.literal_eval(value)
    return settings


def uv_variables(settings: Mapping[str, str]) -> dict[str, str] | None:
    """None if uv cannot follow the settings. They are not arguments, since an index's URL may hold a password."""
    if settings.keys() - UV_VARIABLES.keys() - HARMLESS:
        return None
    # As pip does, choose among all the indexes.
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match"}
    for name, value in settings.items():
        if name in UV_VARIABLES:
            separator = "," if name == "find-links" else " "
            variables[UV_VARIABLES[name]] = separator.join(value.split())
    variables["UV_CONSTRAINT"] = f"{CONSTRAINTS} {variables.get('UV_CONSTRAINT', '')}".strip()
    return variables


def _pip_install(*arguments: str) -> bool:
    return subprocess.call([*PIP, "install", "--constraint", CONSTRAINTS, *arguments]) == 0


def _uv_install(*arguments: str) -> bool:
    variables = uv_variables(pip_settings())
    if variables is None or not _pip_install("--quiet", "uv"):
        return False
    command = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, *arguments]
    return subprocess.call(command, env=os.environ | variables) == 0


def install(extra: str) -> bool:
    """Compiling every module takes longer than all the rest, and only the tests import much of it."""
    project = ["--editable", f".[{extra}]"]
    compiling = "--compile" if extra == "dev" else "--no-compile"
    if _uv_install(compiling, *project):
        return True
    print("Installing with pip, which takes longer than uv.", flush=True)
    return _pip_install(compiling, *project)


if __name__ == "__main__":
    sys.exit(0 if install(sys.argv[1]) else 1)
