from agents.models import Secret, Version
from benchmarks.formats import agent_archive
from harness import archives
from harness.accounts.models import Access
from tests.forms import form_on, press, signed_in, words

PAGE = "/agents/router/v1/"


def test_a_label_shows_beside_the_number_is_logged_and_changes_nothing_else(owner, agent):
    before = Version.objects.values().get()
    page = press(owner.get(PAGE), "Save the label", label="before <the>  rule")
    assert "v1 “before &lt;the&gt; rule” is current" in page.text
    assert Version.objects.values().get() == before | {"label": "before <the> rule"}
    assert (agent.decisions.first().actor, agent.decisions.first().note) == (
        "ada",
        "v1 is “before <the> rule”.",
    )


def test_a_label_travels_in_the_archive_and_can_be_removed(owner, agent):
    owner.post(PAGE, {"label": "first"})
    tree = archives.read_archive(agent_archive.export(agent), "file")
    assert agent_archive.take_in(tree, "file", "ada", "copy").current.label == "first"
    assert "v1 is current" in press(owner.get(PAGE), "Save the label", label="").text


def test_a_label_that_is_too_long_stays_in_the_form(owner, agent):
    page = press(owner.get(PAGE), "Save the label", label="x" * 61)
    assert "at most 60" in words(page) and form_on(page, "Save the label").values["label"] == "x" * 61
    assert Version.objects.get().label == ""


def test_a_secret_is_kept_out_of_a_label(owner, agent):
    Secret.store(agent, "CRM", "tok-stays-home")
    owner.post(PAGE, {"label": "uses tok-stays-home"})
    assert Version.objects.get().label == "uses [secret]"


def test_a_viewer_is_offered_neither_a_label_nor_an_edit(agent):
    page = signed_in("vi", Access.VIEWER).get(PAGE).text
    assert "Save the label" not in page and "/edit/" not in page


def test_a_stale_tab_does_not_replace_a_label_unasked(owner, agent):
    stale = owner.get(PAGE)
    press(owner.get(PAGE), "Save the label", label="first")
    warned = press(stale, "Save the label", label="second")
    assert "changed this to “first”" in words(warned) and Version.objects.get().label == "first"
    press(warned, "Save the label")
    assert Version.objects.get().label == "second"
