from agents.models import Agent, Proposal
from benchmarks import example
from harness.jobs.models import Job
from tests.forms import press


def test_the_first_page_has_the_recorded_proposal_beside_the_real_runs_progress(owner):
    job = example.on_serve(wanted=True)
    page = owner.get("/").text
    assert Proposal.objects.get(agent__name=example.RECORDED_NAME).get_absolute_url() in page
    assert f"/jobs/{job.pk}/status/" in page and "Run the example" not in page


def test_running_the_example_from_the_home_page_loads_no_second_recording(owner):
    example.on_serve(wanted=False)
    page = press(owner.get("/"), "Run the example")
    assert page.wsgi_request.path == "/" and Job.objects.get().is_active
    assert [agent.name for agent in Agent.objects.all()] == [example.NAME, example.RECORDED_NAME]


def test_a_deleted_recording_does_not_come_back_with_the_example(owner):
    example.on_serve(wanted=False)
    Agent.named(example.RECORDED_NAME).remove()
    assert owner.post("/example/").url == Job.objects.get().get_absolute_url()
    assert Agent.objects.get().name == example.NAME and "See its proposal" not in owner.get("/").text


def test_the_recording_is_of_the_cases_and_the_prompt_that_the_example_runs(owner):
    example.add()
    real, recorded = Agent.objects.all()
    assert real.current.files == recorded.version(1).files
    splits = [set(agent.benchmarks.get().cases().values_list("input", "split")) for agent in (real, recorded)]
    assert splits[0] == splits[1]
