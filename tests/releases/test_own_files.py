"""The release carried any file of a version along unread. None of those gains a meaning."""

from agents import playground


def test_files_named_like_the_newer_parts_of_a_version_stay_unread(agent, model):
    theirs = {
        "message_template.md": "Notes",
        "response_schema.json": '{"type": "object"}',
        "tool_specs.json": "TODO",
    }
    version = agent.save_edit(agent.current, agent.current.files | theirs, "ada")
    playground.answers(agent, [version], "Hello")
    [request] = model.requests
    assert request.last == "Hello" and not {"tools", "response_format"} & request.keys()
