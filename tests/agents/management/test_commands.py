import pytest

from agents.models import Agent
from tests.helpers import edit, propose


def test_create_show_and_roll_back(command, tmp_path):
    (prompt := tmp_path / "prompt.md").write_bytes("\ufeffBe brief.\r\n".encode())
    command("create_agent", "helper", "--prompt", prompt, "--model", "openai/m", "--max-tokens", 8)
    assert Agent.named("helper").current.prompt == "Be brief.\n"
    edit(Agent.named("helper"), "Be briefer.")
    command("rollback", "helper", 1)
    shown = command("show_agent", "helper")
    assert shown["current"] == 1
    assert [(version["number"], version["weight"]) for version in shown["versions"]] == [(1, 1), (2, 0)]


def test_approving_the_unproven_takes_a_flag(command, agent):
    proposal = propose(agent, "New.")
    assert "--confirm" in command("approve", proposal.pk)["error"]
    assert command("approve", proposal.pk, "--confirm")["version"] == 2
    assert "already approved" in command("reject", proposal.pk)["error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show_agent", "nobody"], "The agents are: router"),
        (["rollback", "router", "9"], "has no v9"),
        (["rollback", "router", "last"], "is not a version"),
        (["approve", "9" * 30], "There is no proposal"),
        (["create_agent", "a", "--prompt", "absent.md"], "Cannot read absent.md"),
        (["evaluate", "router", "absent"], "import_benchmark"),
        (["evaluate", "router@3", "cases"], "has no v3"),
    ],
)
def test_bad_arguments_say_what_to_do(command, agent, arguments, message):
    assert message in command(*arguments)["error"]
