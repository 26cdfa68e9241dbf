import pytest

from agents.models import Comment, Proposal, Secret, Version
from benchmarks.formats import agent_archive
from harness import archives
from harness.accounts.models import Access
from tests.forms import form_on, press, signed_in, words
from tests.helpers import finish, optimize, propose, rewrite, use_models


def authors(client, query=""):
    return [proposal.written_by for proposal in client.get(f"/proposals/{query}").context["page"]]


def test_a_proposal_names_who_wrote_it_and_the_list_sorts_by_that(owner, agent):
    for name in ("Zoe", "bo"):
        page = signed_in(name, Access.EDITOR).post("/agents/router/v1/edit/", {"prompt": name}, follow=True)
        assert f", by {name}," in words(page)
    owner.post("/agents/router/propose/", {"prompt": "Be careful."})
    assert authors(owner, "?sort=-author") == ["Zoe", "bo", "ada"]


def test_an_edit_has_a_new_author_and_a_second_evaluation_the_same(owner, agent):
    signed_in("bo", Access.EDITOR).post("/agents/router/propose/", {"prompt": "Be careful."})
    owner.post(f"/proposals/{Proposal.objects.first().pk}/reevaluate/")
    owner.post(f"/proposals/{Proposal.objects.first().pk}/edit/", {"prompt": "Be kind."})
    assert authors(owner) == ["ada", "bo", "bo"]


def test_an_improvement_job_is_named_with_who_started_it(owner, benchmark):
    owner.post(
        "/agents/router/benchmarks/cases/improve/", {"rounds": 1, "strategy": "examples", "target": 100}
    )
    finish()
    assert authors(owner) == ["an improvement job that ada asked for"]


def test_a_correction_is_named_with_who_asked(owner, agent, model):
    use_models(agent, optimizer_model="openai/optimizer")
    model.script("optimizer", rewrite("Route the ticket. Be kind."))
    owner.post("/agents/router/correct/", {"correction": "Be kind."})
    finish()
    assert authors(owner) == ["a correction that ada asked for"]


@pytest.mark.parametrize(
    ("origin", "scores_seen", "author"),
    [
        ("proposed", None, "a person"),
        ("search", None, "an improvement job"),
        ("rewrite", 9, "the live cycle"),
    ],
)
def test_a_proposal_that_names_no_author_shows_what_is_known(owner, agent, origin, scores_seen, author):
    Version.objects.filter(proposal=propose(agent, "Be careful.")).update(origin=origin)
    Proposal.objects.update(scores_seen=scores_seen)
    assert authors(owner) == [author] == [Proposal.objects.get().written_by]


def test_comments_show_in_order_as_text_and_travel_in_the_archive(owner, agent):
    url = propose(agent, "Be careful.").get_absolute_url()
    press(signed_in("bo", Access.EDITOR).get(url), "Comment", text="<b>Why?</b>")
    page = press(owner.get(url), "Comment", text="Because.")
    assert page.text.index("<b>bo</b>") < page.text.index("&lt;b&gt;Why?") < page.text.index("Because.")
    tree = archives.read_archive(agent_archive.export(agent), "file")
    copied = agent_archive.take_in(tree, "file", "ada", "copy").proposals.get().comments
    assert list(copied.values_list("author", "text")) == [("bo", "<b>Why?</b>"), ("ada", "Because.")]


def test_a_comment_from_two_tabs_counts_once_and_hides_secrets(owner, agent):
    Secret.store(agent, "CRM", "tok-stays-home")
    url = propose(agent, "Be careful.").get_absolute_url()
    for page in [owner.get(url), owner.get(url)]:
        press(page, "Comment", text="Try tok-stays-home")
    assert Comment.objects.get().text == "Try [secret]"


@pytest.mark.parametrize("text", ["x" * 2001, "a\0b", " "])
def test_a_comment_that_is_refused_stays_in_the_form(owner, agent, text):
    page = press(owner.get(propose(agent, "Be careful.").get_absolute_url()), "Comment", text=text)
    assert "errorlist" in page.text and form_on(page, "Comment").values["text"] == text
    assert not Comment.objects.exists()


def test_a_viewer_reads_comments_and_has_nothing_to_press(benchmark):
    proposal = propose(benchmark.agent, "Be careful.")
    Comment.add(proposal, "bo", "Looks right.")
    page = signed_in("vi", Access.VIEWER).get(proposal.get_absolute_url()).text
    assert "Looks right." in page and "<button" not in page.partition("<main")[2]


def test_no_model_is_shown_a_comment(benchmark, model):
    use_models(benchmark.agent, optimizer_model="openai/optimizer")
    model.script("optimizer", rewrite("Route the ticket. Be kind."))
    rejected = propose(benchmark.agent, "Be careful.")
    Comment.add(rejected, "bo", "A zebra would object.")
    rejected.reject("ada", "Too vague.")
    optimize(benchmark, rounds=1)
    assert model.received("optimizer") and "zebra" not in str(model.requests)
