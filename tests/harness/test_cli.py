"""`agents` is also the import name of openai-agents."""

import sys
from pathlib import Path

import pytest

from tests.install import MANAGE, Install


@pytest.fixture
def beside_another_agents(tmp_path):
    """The console script, with another package of that name ahead of ours on the path."""
    packages = tmp_path / "packages"
    (packages / "agents").mkdir(parents=True)
    (packages / "agents/__init__.py").write_text("from .run import Runner\n")
    install = Install(tmp_path)
    install.command = [sys.executable, "-c", "from harness.cli import main; main()"]
    install.env["PYTHONPATH"] = f"{packages}:{Path(MANAGE[1]).parent}"
    return install


def test_with_openai_agents_installed_every_command_says_what_to_do(beside_another_agents, tmp_path):
    (tmp_path / "packages/openai_agents-0.6.0.dist-info").mkdir()
    problem = beside_another_agents.run("show_agent", "router", status=1)["error"]
    assert "openai-agents" in problem and "environment of its own" in problem
    assert beside_another_agents.start("--help").communicate() == ("", f"{problem}\n")


def test_where_ours_comes_first_it_warns_and_its_workers_still_run(beside_another_agents, tmp_path, model):
    (tmp_path / "packages/openai_agents-0.6.0.dist-info").mkdir()
    install = beside_another_agents
    install.command = MANAGE
    install.add_router()
    out, errors = install.start("evaluate", "router", "cases").communicate(timeout=120)
    assert "30 of 30 runs" in out and "environment of its own" in errors


def test_any_other_package_of_that_name_is_pointed_out(beside_another_agents, tmp_path):
    problem = beside_another_agents.run("serve", status=1)["error"]
    assert str(tmp_path / "packages/agents") in problem
