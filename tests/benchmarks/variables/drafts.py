from agents.files import MESSAGE_TEMPLATE, PROMPT
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric

SERVE = "Serve {{customer}}."


def case(text="Hello", expected="refund", **values):
    return Draft(text, Rubric.expecting(expected), vars=values)


def change(agent, **files):
    named = {
        {"prompt": PROMPT, "template": MESSAGE_TEMPLATE}.get(name, f"prompts/{name}.md"): text
        for name, text in files.items()
    }
    return agent.save_edit(agent.current, agent.current.files | named, "ada")
