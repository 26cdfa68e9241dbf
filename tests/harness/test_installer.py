import subprocess

import pytest

from harness import installer


@pytest.fixture
def commands(monkeypatch):
    """The installs that would be run, each with its environment. uv's fail."""
    seen = []

    def call(command, env=None):
        seen.append((command[2], env))
        return command[2] == "uv"

    monkeypatch.setattr(subprocess, "call", call)
    return seen


def test_pips_settings_are_read_in_pips_own_order(monkeypatch, tmp_path):
    file = tmp_path / "pip.conf"
    file.write_text("[install]\nindex-url = file:///b\n[global]\nindex-url = file:///a\ntimeout = 1\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(file))
    monkeypatch.setenv("PIP_TIMEOUT", "2")
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    settings = installer.pip_settings()
    assert (settings["index-url"], settings["timeout"]) == ("file:///b", "2")


def test_uv_gets_pips_index_and_constraints_and_pip_takes_over_if_it_fails(commands, monkeypatch):
    settings = {"index-url": "file:///a", "find-links": "\n/b\n/c", "constraint": "ours.txt"}
    monkeypatch.setattr(installer, "pip_settings", lambda: settings)
    assert installer.install("local")
    assert [program for program, _ in commands] == ["pip", "uv", "pip"]
    given = [commands[1][1][name] for name in ("UV_INDEX_URL", "UV_FIND_LINKS", "UV_CONSTRAINT")]
    assert given == ["file:///a", "/b,/c", "constraints.txt ours.txt"]


@pytest.mark.parametrize("setting", ["no-index", "proxy", "client-cert"])
def test_a_setting_that_cannot_be_handed_on_leaves_the_install_to_pip(commands, monkeypatch, setting):
    monkeypatch.setattr(installer, "pip_settings", lambda: {setting: "1"})
    assert installer.install("local")
    assert [program for program, _ in commands] == ["pip"]
