"""`agents` is also the import name of openai-agents."""

import sys

import pytest

from tests.install import Install


@pytest.fixture
def beside_another_agents(tmp_path):
    """The console script, with another package of that name ahead of ours on the path."""
    packages = tmp_path / "packages"
    (packages / "agents").mkdir(parents=True)
    (packages / "agents/__init__.py").write_text("from .run import Runner\n")
    install = Install(tmp_path)
    install.command = [sys.executable, "-c", "from harness.cli import main; main()"]
    install.env["PYTHONPATH"] = str(packages)
    return install


def test_with_openai_agents_installed_every_command_says_what_to_do(beside_another_agents, tmp_path):
    (tmp_path / "packages/openai_agents-0.6.0.dist-info").mkdir()
    problem = beside_another_agents.run("show_agent", "router", status=1)["error"]
    assert "openai-agents" in problem and "environment of its own" in problem
    assert beside_another_agents.start("--help").communicate() == ("", f"{problem}\n")


def test_any_other_package_of_that_name_is_pointed_out(beside_another_agents, tmp_path):
    problem = beside_another_agents.run("serve", status=1)["error"]
    assert str(tmp_path / "packages/agents") in problem
