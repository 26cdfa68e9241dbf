from datetime import UTC, datetime

from agents.files import EXAMPLES
from agents.live import retention
from agents.models import Reply, Score, Trace
from benchmarks.cases import live_cases
from benchmarks.replay import start as replays
from benchmarks.replay.evidence import Evidence
from benchmarks.replay.models import Replay
from harness.accounts.models import Access
from harness.jobs.budget import Budget
from tests.forms import forms_on, press, signed_in, words
from tests.helpers import converse, edit, finish, optimize, propose, set_policy, use_models
from tests.logs import BETTER, OLD_PROMPT, add_logs, judge_of_help, past, replayed
from tests.scripted import Reply as Scripted


def test_a_better_prompt_is_proven_on_logged_requests(agent, model):
    add_logs(agent, 20)
    proposal, job = replayed(agent)
    assert (proposal.label, job.result["compared"], job.calls) == ("proven", 20, 80)
    assert proposal.headline.startswith("The candidate beats v1 by 50 points on 20 unseen conversations")
    assert proposal.approve("ada").number == 2
    assert (Reply.objects.count(), Score.objects.count()) == (20, 0)


def test_a_worse_prompt_is_worse_and_the_same_replies_are_a_tie_marked_once(agent, model):
    add_logs(agent, 20)
    assert replayed(agent, "Route the ticket. Be curt.")[0].verdict == "worse"
    tie, job = replayed(agent, "Route the ticket, please.")
    assert tie.verdict == "unproven" and "ties with v1" in tie.headline and job.calls == 60
    marked_by = list(tie.replays.get().runs.values_list("judge_trace", flat=True))
    assert None not in marked_by and len(set(marked_by)) == 20


def test_the_old_prompt_and_reply_are_never_sent_and_the_judge_sees_no_prompt(agent, model):
    earlier = [{"role": "developer", "content": "Old rule."}, {"role": "user", "content": "Hi"}]
    earlier.append({"role": "assistant", "content": "Hello"})
    add_logs(agent, [past(1, reply="Logged words.", before=earlier)])
    replayed(agent)
    sent = "".join(request.text for request in model.received("agent") + model.received("judge"))
    assert not any(text in sent for text in (OLD_PROMPT, "Old rule.", "Logged words."))
    assert [turn["content"] for turn in model.received("agent")[0]["messages"][1:]] == [
        "Hi",
        "Hello",
        "Where is order 1?",
    ]
    assert not any("Route the ticket" in request.text for request in model.received("judge"))


def test_a_conversation_is_one_observation_and_so_is_a_repeated_request(agent):
    long_one = [past(number, conversation="long") for number in range(30)]
    copies = [past(100 + number, "Where is it?", vars={"request_id": number}) for number in range(30)]
    add_logs(agent, long_one + copies)
    proposal, job = replayed(agent)
    assert (proposal.verdict, job.result["compared"]) == ("unproven", 2)
    assert job.result["left_out"] == {"with the same request as another": 29}


def test_a_conversation_that_came_live_and_in_a_log_counts_once(agent):
    converse(agent, 1, 5, key="c1")
    add_logs(agent, [past(1)])
    assert replayed(agent)[1].result["compared"] == 1


def test_variables_are_filled_and_requests_that_lack_one_are_named(agent, model):
    edit(agent, "Route the ticket for {{shop}}.")
    add_logs(agent, [past(1, vars={"shop": "Acme"}), past(2)])
    _, job = replayed(agent, "Route the ticket for {{shop}}. Give steps.")
    assert job.result["left_out"] == {
        "with no value for {{shop}}, which a log gives as a column or under `vars`": 1
    }
    assert all("for Acme." in request.system for request in model.received("agent"))


def test_with_nothing_that_can_count_the_job_says_why_and_no_try_is_counted(agent):
    edit(agent, "Route the ticket for {{shop}}.")
    add_logs(agent, 3)
    _, job = replayed(agent, "Route the ticket for {{shop}}. Give steps.")
    assert job.state == "failed" and "3 conversations with no value for {{shop}}" in job.error
    assert not Replay.objects.exists()


def test_a_quoted_request_is_left_out(agent):
    set_policy(agent, guards=False)
    add_logs(agent, 5)
    _, job = replayed(agent, f"{BETTER} For “where is order 3” say yes.")
    assert job.result["compared"] == 4


def test_an_empty_reply_scores_zero(agent, model):
    add_logs(agent, 10)
    model.script("agent", lambda request: "" if "steps" in request.system else "It depends.")
    assert replayed(agent)[1].result["after"] == 0


def test_an_outage_or_a_budget_stops_the_job_and_a_retry_goes_on(agent, model):
    add_logs(agent, 12)
    proposal, job = replayed(agent, budget=Budget(calls=24))
    assert job.state == "failed" and job.calls == 24 and proposal.label == "unmeasured"
    model.script("judge", Scripted("Bad key", status=401))
    job.retry()
    assert finish(job).state == "failed" and not Replay.objects.get().runs.filter(is_done=True, score=None)
    model.script("judge", judge_of_help)
    job = finish(replays.replay(proposal))
    assert (job.result["compared"], job.result["attempt"], job.calls) == (12, 1, 24)


def test_erasing_a_conversation_takes_its_runs_and_cannot_improve_a_verdict(agent, owner):
    add_logs(agent, 12)
    proposal, _ = replayed(agent)
    for number in (1, 2):
        retention.erase(agent, f"c{number}", "ada")
    assert not any("order 1?" in str(trace.messages) for trace in Trace.objects.all())
    assert Evidence(proposal.replays.get()).comparison.why_undecided
    assert "2 of the conversations have been deleted" in words(owner.get(proposal.get_absolute_url()))


def test_an_unmeasured_proposal_has_a_button_and_then_shows_its_evidence(agent, owner):
    add_logs(agent, [*map(past, range(19)), past(19, "<script>x</script>")])
    url = propose(agent, BETTER).get_absolute_url()
    page = owner.get(url)
    assert "up to 80 calls" in words(page) and not forms_on(signed_in("vi", Access.VIEWER).get(url), "Replay")
    press(page, "Replay")
    owner.post(f"{url}replay/")
    finish()
    page = owner.get(url)
    assert Replay.objects.count() == 1 and not forms_on(page, "Replay")
    assert "20 won, 0 lost" in words(page) and b"<script>x" not in page.content


def test_the_command_says_what_is_missing_and_leaves_no_proposal(agent, command, tmp_path):
    (tmp_path / "new.md").write_text(BETTER)
    arguments = ("replay", "router", "--prompt", tmp_path / "new.md")
    assert "import_logs" in command(*arguments)["error"]
    add_logs(agent, 30)
    assert command(*arguments, "--sample", 10, "--estimate")["calls"] == 40
    (tmp_path / "lacking.md").write_text("Route it for {{shop}}.")
    assert (
        "no value for {{shop}}" in command("replay", "router", "--prompt", tmp_path / "lacking.md")["error"]
    )
    assert "1 to 5,000" in command(*arguments, "--sample", 0)["error"]
    use_models(agent, judge_model="")
    assert "no judge model" in command(*arguments)["error"]
    assert not agent.proposals.exists()


def test_the_longest_turn_is_replayed_and_a_chat_imported_under_two_names_counts_once(agent, model):
    turns = ["hi", "Where is my parcel?", "thanks"]
    times = [datetime(2026, 1, 1, 10, minute, tzinfo=UTC) for minute in range(3)]
    add_logs(agent, [past(n, turns[n], conversation="chat", time=times[n]) for n in range(3)])
    replayed(agent)
    assert {request.last for request in model.received("agent")} == {"Where is my parcel?"}
    earlier = [{"role": "user", "content": "hi"}]
    add_logs(agent, [past(9, turns[1], before=earlier, time=times[1])])
    assert replayed(agent)[1].result["compared"] == 1


def test_the_versions_own_examples_in_a_log_are_no_part_of_the_conversation(agent):
    agent.save_edit(
        agent.current, agent.current.files | {EXAMPLES: "- input: Lost it\n  output: lost\n"}, "ada"
    )
    example = [{"role": "user", "content": "Ticket: Lost it"}, {"role": "assistant", "content": "lost"}]
    real = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "lost"}]
    add_logs(agent, [past(1, before=example + real)])
    assert agent.replies.get().context == real


def test_a_conversation_of_which_the_optimizer_had_another_turn_is_left_out(agent):
    add_logs(agent, 30)
    add_logs(agent, [past(100 + number, f"And {number}?", conversation=f"c{number}") for number in range(30)])
    benchmark = live_cases.from_replies(
        agent, list(agent.replies.filter(message__startswith="And")), "b"
    ).benchmark
    live_cases.give_answers(
        benchmark, dict.fromkeys(benchmark.cases().values_list("key", flat=True), "x"), is_exact=True
    )
    optimize(benchmark, rounds=1)
    assert replayed(agent, f"{BETTER} Always.")[1].result["compared"] == benchmark.split_sizes()["holdout"]
