import io

import pytest
from django.core.management import call_command

from agents.files import PROMPT, with_examples
from agents.models import Proposal
from benchmarks import start
from benchmarks.management.commands import optimize
from benchmarks.verdicts import attempts
from harness.errors import RatchetError
from harness.llm.models import Price
from tests.banks import answers_in, give_bank, ticket
from tests.forms import form_on
from tests.helpers import finish, make_benchmark, race, rewrite, right, routing_cases, set_policy, use_models
from tests.scripted import Reply

LONG_PROMPT = "Route the ticket, and be careful. " + " ".join(
    f"Remember point number {n}." for n in range(40)
)


@pytest.fixture
def benchmark(agent):
    return make_benchmark(agent, routing_cases(120))


def right_if(condition):
    def answer(request):
        usage = {"prompt_tokens": len(request.text) // 4, "completion_tokens": 1, "total_tokens": 0}
        return Reply(right(request) if condition(request) else "none", usage=usage)

    return answer


def cheapest(benchmark, **plan):
    job = race(benchmark, goal="cost", margin=10, **plan)
    return job, Proposal.objects.filter(pk=job.result["proposal"]).first()


def test_it_keeps_the_fewest_examples_that_do_as_well(agent, benchmark, model):
    agent.save_edit(
        agent.current, with_examples(agent.current.files, [ticket(n) for n in range(900, 912)]), "ada"
    )
    model.script("agent", right_if(lambda request: len(set(answers_in(request))) == 3))
    set_policy(agent, unattended=True)
    _, proposal = cheapest(benchmark)
    assert (proposal.verdict, proposal.margin, proposal.state) == ("as_good", 10, "pending")
    assert len(proposal.candidate.examples) == 3


def test_it_sends_fewer_nearest_examples(agent, benchmark, model, embedder):
    give_bank(agent, [ticket(n) for n in range(900, 930)], count=8)
    model.script("agent", right_if(lambda request: len(answers_in(request)) >= 2))
    assert cheapest(benchmark)[1].candidate.nearest.count == 2


def test_a_shorter_prompt_is_not_blocked_for_being_shorter_and_its_writer_sees_no_case(
    agent, benchmark, model
):
    agent.save_edit(agent.current, agent.current.files | {PROMPT: LONG_PROMPT}, "ada")
    use_models(agent, optimizer_model="openai/optimizer")
    model.script("agent", right_if(lambda request: "careful" in request.system))
    model.script("optimizer", rewrite("Route it."), rewrite("Route the ticket, and be careful."))
    job, proposal = cheapest(benchmark)
    assert (proposal.verdict, proposal.state) == (
        "as_good",
        "pending",
    ) and "careful" in proposal.candidate.prompt
    assert "It lost too much" in job.rounds.get(strategy="shorter prompt", heat=1).detail
    assert "Ticket" not in str(model.received("optimizer"))


@pytest.mark.parametrize(
    ("prices", "winner"), [({}, "small"), ({"agent": 9, "tiny": 1, "small": 5, "medium": 3}, "medium")]
)
def test_it_takes_the_cheapest_model_that_is_as_good_by_price_or_else_by_the_list(
    benchmark, model, prices, winner
):
    for name in ("agent", "tiny", "small", "medium"):
        model.script(name, right_if(lambda request: request["model"] != "tiny"))
    for name, price in prices.items():
        Price.objects.create(model=f"openai/{name}", input=price, output=price)
    _, proposal = cheapest(benchmark, models=("openai/tiny", "openai/small", "openai/medium"))
    assert (proposal.verdict, proposal.candidate.model) == ("as_good", f"openai/{winner}")
    assert len(model.received("tiny")) == 12 and not attempts.takes_all_cases(proposal)


def test_a_model_that_costs_more_is_not_proposed(benchmark, model):
    model.script("grand", right)
    Price.objects.create(model="openai/agent", input=1, output=1)
    Price.objects.create(model="openai/grand", input=2, output=2)
    job, proposal = cheapest(benchmark, models=("openai/grand",))
    assert proposal is None and "No candidate was both cheaper" in job.result["summary"]


def test_with_nothing_to_save_on_it_says_so(benchmark):
    assert "no examples left to do without" in cheapest(benchmark)[0].result["summary"]


def test_the_form_takes_the_goal(benchmark, model, owner):
    form = form_on(owner.get(f"{benchmark.get_absolute_url()}improve/"), "Start")
    form.send(goal="cost", models="openai/a\r\nopenai/b", strategy="gepa")
    params = benchmark.jobs().get().params
    assert (params["margin"], params["models"], params["strategy"]) == (5, ["openai/a", "openai/b"], "auto")


@pytest.mark.parametrize(
    ("plan", "says"),
    [
        ({"margin": 5}, "are for the goal “cost”"),
        ({"models": ("openai/a",)}, "are for the goal “cost”"),
        ({"goal": "cost", "strategy": "examples"}, "takes no strategy"),
        ({"goal": "cost", "margin": 0}, "A margin is in percentage points"),
        ({"goal": "cost", "models": ("http://a",)}, "no URL"),
        ({"strategy": "examples", "embedder": "openai/e"}, "serves only the search for nearest"),
        ({"strategy": "nearest", "share_feedback": True}, "has none"),
        ({"share_feedback": True}, "needs an optimizer model"),
    ],
)
def test_an_option_that_would_go_unused_is_refused(benchmark, plan, says):
    with pytest.raises(RatchetError, match=says):
        start.optimize(benchmark, start.Plan(**plan))


def test_a_model_that_cannot_be_called_or_has_no_price_spoils_nothing_for_the_others(benchmark, model):
    for name, price in (("agent", 2), ("grand", 3), ("cheap", 1)):
        model.script(name, right)
        Price.objects.create(model=f"openai/{name}", input=price, output=price)
    model.script("unpriced", "none")
    job, proposal = cheapest(
        benchmark, models=("openai/typo", "openai/grand", "openai/unpriced", "openai/cheap")
    )
    assert proposal.candidate.model == "openai/cheap"
    assert job.rounds.filter(detail__contains="no model called openai/typo").exists()


def test_a_wrong_value_in_a_hidden_field_does_not_stop_the_form(benchmark, owner):
    form_on(owner.get(f"{benchmark.get_absolute_url()}improve/"), "Start").send(goal="score", margin=99)
    assert "margin" not in benchmark.jobs().get().params


def test_a_number_of_examples_that_lost_is_not_raced_again(agent, benchmark, model):
    files = with_examples(agent.current.files, [ticket(n) for n in range(900, 912)])
    agent.save_edit(agent.current, files, "ada")
    for name in ("agent", "small"):
        model.script(name, right_if(lambda request: len(answers_in(request)) == 12))
    job, _ = cheapest(benchmark, models=("openai/small",))
    fewer = job.rounds.filter(strategy="fewer examples")
    tried = [record.hypothesis for record in fewer if record.candidate]
    assert len(tried) == len(set(tried)) == 3 and "no smaller number" in fewer.last().detail


def test_the_command_says_what_is_saved_and_which_model_could_not_be_called(benchmark, model, monkeypatch):
    monkeypatch.setattr(optimize, "wait_for", lambda job, say: finish(job).result)
    for name in ("agent", "small"):
        model.script(name, right)
    said = io.StringIO()
    arguments = ["--goal", "cost", "--margin", "10", "--models", "openai/absent", "openai/small"]
    call_command("optimize", "router", benchmark.name, *arguments, stdout=said, stderr=said)
    for part in ("openai/absent was not tested", "on openai/small in place of", "Tokens per reply"):
        assert part in said.getvalue()
