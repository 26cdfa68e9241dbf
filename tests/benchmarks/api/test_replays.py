from agents.logs import sampling
from tests.helpers import finish, propose, use_models
from tests.logs import add_logs, helpful, judge_of_help


def test_logs_are_scored_for_no_version_and_a_proposal_is_replayed_once(agent, model, caller):
    use_models(agent, judge_model="openai/judge")
    model.script("agent", helpful)
    model.script("judge", judge_of_help)
    add_logs(agent, 30)
    finish(sampling.start(agent, 5))
    row = caller.ask("/agents/router/live").json()["versions"][-1]
    assert (row["version"], row["replies"], row["scores"]) == (None, 30, 5)

    path = f"/proposals/{propose(agent, 'Route the ticket. Give steps.').pk}"
    first, second = (caller.send(f"{path}/replay", sample=20).json() for _ in range(2))
    finish()
    shown = caller.ask(path).json()
    assert first["id"] == second["id"] and shown["verdict"] == "proven"
    assert (shown["comparison"]["benchmark"], shown["comparison"]["cases"]) == (None, 20)
    assert caller.send(f"{path}/replay").status_code == 400
