from playwright.sync_api import expect

from tests.helpers import calling, marks, results_in, rewrite

SKILL = "---\nname: refunds\ndescription: When a refund is asked for\n---\nQuote the returns window."


def test_from_a_requirement_to_an_approved_skill(install, model, page, sign_up):
    def writer(request):
        if "requirement" in request.material:
            skill = {"name": "Greetings", "description": "At the start", "instructions": "Say hello."}
            return {"description": "Helps.", "prompt": "Help shoppers.", "skills": [skill], "tools": []}
        if "capability" in request.material:
            first, criteria = (
                len(request.material["already_written"]),
                [{"text": "Is specific.", "points": 10}],
            )
            return {
                "cases": [
                    {"statement": f"Refund {n}?", "criteria": criteria} for n in range(first, first + 10)
                ]
            }
        return rewrite("Help shoppers.") | {"files": [{"path": "skills/refunds/SKILL.md", "text": SKILL}]}

    def agent(request):
        if "`refunds`" in request.system and not results_in(request):
            return calling(("read_skill", {"name": "refunds"}))
        return "Thirty days." if "returns window" in request.last else "Maybe."

    install.env |= {"RATCHET_JUDGE_MODEL": "openai/judge", "RATCHET_OPTIMIZER_MODEL": "openai/writer"}
    model.script("writer", writer)
    model.script("agent", agent)
    model.script("judge", lambda request: marks(10 if "Thirty" in request.material["reply"] else 6))
    sign_up()
    headline = page.get_by_role("heading", level=1)
    page.get_by_role("link", name="New agent").click()
    page.get_by_role("link", name="Describe it in plain words").click()
    page.get_by_label("Name").fill("shop")
    page.get_by_label("Requirement").fill("Answer refund questions.")
    page.get_by_role("button", name="Draft it").click()
    page.get_by_role("link", name="Review the draft").click()
    expect(page.get_by_label("skills/greetings/SKILL.md")).to_contain_text("Say hello.")
    page.get_by_role("button", name="Create agent").click()

    page.get_by_role("link", name="Add a benchmark").click()
    page.get_by_role("link", name="Have a model design them").click()
    page.get_by_label("Name").fill("refunds")
    page.get_by_label("What to measure").fill("Refund answers")
    page.get_by_label("Cases", exact=True).fill("30")
    page.get_by_role("button", name="Design it").click()
    expect(headline).to_contain_text("Calibrated: v1 scores 60%")

    page.get_by_role("link", name="See the results").click()
    page.get_by_role("link", name="Improve").click()
    page.get_by_role("button", name="Start").click()
    page.get_by_role("link", name="Review the proposal").click()
    expect(page.locator("figcaption")).to_have_text("skills/refunds/SKILL.md")
    page.get_by_role("button", name="Approve").click()
    expect(headline).to_contain_text("v2 scores 100%")
