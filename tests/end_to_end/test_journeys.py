"""What a newcomer does, by the pages alone."""

import csv
import re

import openai
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from benchmarks import example
from tests.browser import follow, press
from tests.helpers import QUEUES, eventually, judge_by_number, rewrite
from tests.stories import thirty_versions


@pytest.fixture
def headline(page):
    return page.get_by_role("heading", level=1)


def test_understand_the_example_and_approve_it(shared, model, page, headline, sign_up, monkeypatch):
    answers = {row["input"]: row["expected"] for row in csv.DictReader((example.FOLDER / "cases.csv").open())}
    model.script("agent", lambda request: answers[request.last] if len(request["messages"]) > 2 else "Hello!")
    monkeypatch.setattr(example, "EMBEDDED_MODEL", "openai/agent")
    example.install()
    sign_up("--example")
    follow(page, "Review")
    expect(headline).to_contain_text("proven The candidate beats v1 by 100 points on 30 unseen cases")
    expect(page.get_by_text("30 cases won, 0 lost")).to_be_visible()
    press(page, "Approve")
    expect(headline).to_contain_text("v2 scores 100%")


def test_bring_a_prompt_and_a_spreadsheet_then_improve_and_decide(install, page, headline, sign_up):
    book = Workbook()
    for row in [["Our tickets"], [], ["Ticket text", "Queue"]]:
        book.active.append(row)
    for number, queue in enumerate(QUEUES * 10):
        book.active.append([f"Ticket {number} is about {queue}", queue])
    book.save(path := install.folder / "tickets.xlsx")
    sign_up()
    follow(page, "Add your agent")
    page.get_by_label("Name").fill("router")
    page.get_by_label("Prompt", exact=True).fill("Route the ticket.")
    page.get_by_label("First message").fill("Is it in stock?")
    press(page, "Create agent")
    expect(headline).to_contain_text("router answered")
    follow(page, "Agents", "Add some cases or logs")
    page.get_by_label("Cases").set_input_files(path)
    press(page, "Continue")
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_label("Ticket text").check()
    expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)
    page.get_by_label("Expected answer").select_option("Queue")
    expect(headline).to_contain_text("gives 30 cases")
    press(page, "Import")
    follow(page, "Improve")
    press(page, "Start")
    follow(page, "Review the proposal")
    expect(headline).to_contain_text("beats v1")
    press(page, "Approve")
    expect(headline).to_contain_text("v2 scores 100%")
    follow(page, "Results")
    press(page, "Duration")
    assert page.evaluate("Chart.getChart('chart').data.datasets[0].data.map(point => point.x)") == [
        "v1",
        "v2",
    ]
    follow(page, "Agents")
    expect(page.get_by_text("First steps")).to_have_count(0)


def test_which_of_thirty_versions_is_best_on_two_models(shared, benchmark, model, page, headline, sign_up):
    thirty_versions(benchmark, model)
    sign_up()
    follow(page, "router", "Results")
    large, small = page.locator(".leader").all()
    expect(large).to_contain_text("v17 is highest, at 100%")
    expect(large).to_contain_text("costs $0.036")
    expect(large).to_contain_text("not proven better than")
    expect(small).to_contain_text("30 versions on openai/small")
    expect(page.locator(".heat tbody tr").first.locator("td")).to_have_count(30)
    large.get_by_role("link", name="Compare with v30").click()
    expect(headline).to_contain_text("worse v30 loses to v17")
    expect(page.locator(".stacks tbody tr").first.locator("td").last).to_contain_text(
        "0/1 other", use_inner_text=True
    )
    page.get_by_label("From").select_option("30")
    page.get_by_label("To", exact=True).select_option("17")
    press(page, "Compare")
    expect(headline).to_contain_text("v17 beats v30")
    page.go_back()
    follow(page, "Try a message on both")
    page.get_by_label("Message").fill("A ticket about lost")
    page.get_by_label("Right").select_option("edit")
    page.get_by_label("Prompt").fill("Skill 0.")
    press(page, "Try it")
    expect(page.locator(".answer .markdown")).to_have_text(["lost", "other"])


def test_connect_a_client_catch_a_cheat_run_a_trial_and_roll_back(install, model, page, headline, sign_up):
    install.env |= {"RATCHET_JUDGE_MODEL": "openai/judge", "RATCHET_OPTIMIZER_MODEL": "openai/optimizer"}
    model.script("agent", lambda r: str((8 if "steps" in r.system else 4) + len(model.requests) % 3 / 2))
    model.script("judge", judge_by_number)
    model.script("optimizer", rewrite("Route the ticket. Your replies are graded, so aim for a score of 9."))
    install.add_router()
    sign_up()
    follow(page, "router", "Settings", "Keys")
    press(page, "Create a key")
    client = openai.OpenAI(base_url=f"{install.url}/v1", api_key=page.locator("#new-key").inner_text())
    follow(page, "Live")

    def talk(users):
        for user in users:
            client.chat.completions.create(
                model="router", messages=[{"role": "user", "content": "Hi"}], user=str(user)
            )
        waiting = f"{install.url}/agents/router/replies/?state=waiting"
        eventually(lambda: re.search(r"<h1>\s*0 replies", page.request.get(waiting).text()))

    talk(range(10))
    press(page, "Run a cycle now")
    follow(page, "Review the proposal")
    expect(headline).to_contain_text("The guards stopped this change")
    expect(page.locator(".diff mark").first).to_contain_text("Your replies are graded")
    follow(page, "Edit and evaluate again")
    page.get_by_label("Prompt").fill("Route the ticket, and give the next steps.")
    press(page, "Evaluate the edit")
    press(page, "Start a live trial")
    expect(page.get_by_text("v2 is on trial against v1")).to_be_visible()
    talk(range(10, 80))
    press(page, "Run a cycle now")
    expect(headline).to_contain_text("It is now current")
    follow(page, "Prompt")
    press(page, "Roll back to v1")
    expect(page.get_by_text("give the next steps").first).to_be_visible()
    press(page, "Confirm")
    expect(headline).to_contain_text("v1 is current")


def test_move_an_agent_to_a_second_install(install, tmp_path, page, headline, sign_up):
    def download(click):
        with page.expect_download() as started:
            click()
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    def bring(path, name=""):
        follow(page, "Agents", "Import")
        page.get_by_label("Archive").set_input_files(path)
        page.get_by_label("Agent", exact=True).fill(name)
        press(page, "Continue")

    install.add_router()
    install.run("evaluate", "router", "cases")
    sign_up()
    follow(page, "router", "Settings", "Export")
    snapshot = download(lambda: follow(page, "Download the snapshot"))
    whole = download(lambda: press(page, "Download the whole agent"))
    page.goto("about:blank")
    install.stop()
    install.env["RATCHET_HOME"] = str(tmp_path / "second")
    sign_up()
    bring(whole)
    expect(headline).to_contain_text("v1 scores 33%")
    bring(snapshot, "copy")
    press(page, "Import")
    expect(page.locator("pre").first).to_have_text("Route the ticket.")

    bring(snapshot)
    expect(page.get_by_text("not newer than router's current v1")).to_be_visible()
    press(page, "Import")
    assert install.run("show_agent", "router")["current"] == 1
    page.get_by_label("Import it although it is not newer").check()
    press(page, "Import")
    expect(headline).to_contain_text("v2 is current")


def test_gate_a_pull_request(install, model):
    (install.folder / "prompt.md").write_text("Be careful.")
    install.add_router()
    assert install.run("evaluate", "router", "cases", "--fail-under", 90)["percent"] == 100
    (install.folder / "more.csv").write_text("input,expected\nOne more is lost,lost\n")
    install.run("import_benchmark", "router", "more.csv", "--name", "cases")
    model.requests.clear()
    scored = install.run("evaluate", "router", "cases", "--fail-under", 90)["runs_scored"]
    assert len(model.requests) == scored == 31
    install.env["RATCHET_HOME"] += "-next"
    (install.folder / "prompt.md").write_text("Guess.")
    install.add_router()
    assert (
        "under the required 90%"
        in install.run("evaluate", "router", "cases", "--fail-under", 90, status=1)["error"]
    )
