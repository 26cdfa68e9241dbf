import pytest

from agents.logs.masking import masked
from tests.agents.logs.samples import (
    CALLING,
    RESULT,
    SYSTEM,
    UUID,
    assistant,
    chat,
    completion,
    flat,
    only,
    replies,
    user,
)


def ids(*records):
    return [past.id for past in replies(*records)]


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ({}, {}),
        ({"id": 1, "time": "2026-03-04"}, {"id": 8, "time": "2026-03-05", "rating": 1}),
        ({"id": UUID}, {"id": UUID}),
        ({"session_id": "s", "metadata": {"turns": 1}}, {"session_id": "s", "metadata": {"turns": 2}}),
    ],
)
def test_a_transcript_that_is_logged_again_adds_only_its_new_turns(first, again):
    early = only(first | {"messages": chat("Hi", "Hello")})
    same, new = replies(again | {"messages": chat("Hi", "Hello", "Hi", "Hello")})
    assert early.id == same.id != new.id and early.conversation == new.conversation


@pytest.mark.parametrize("field", ["id", "user", "conversation_id", "vars.name"])
def test_the_same_words_from_two_people_are_two_replies(field):
    ann, bob = replies(*({field: name, "messages": chat("Hi", "Hello")} for name in ("ann", "bob")))
    assert ann.id != bob.id and ann.conversation != bob.conversation


def test_row_numbers_and_short_ids_are_not_taken_for_unique():
    assert ids(flat("A", id=1)) != ids(flat("B", id=1))
    ollama = [
        {"messages": [user("Hi")], "response": completion(assistant(text), "chatcmpl-7")} for text in "AB"
    ]
    assert ids(ollama[0]) != ids(ollama[1])


def test_a_row_keeps_its_id_when_it_is_renumbered_or_rated():
    assert ids(flat(id=1, time="2026-03-04T10:15:00.25Z")) == ids(
        flat(id=9, time="4 Mar 2026 10:15", rating=1)
    )
    assert ids(flat(time="2026-03-04T10:15:00")) != ids(flat(time="2026-03-04T10:15:01"))


def test_a_long_id_is_kept_but_never_for_two_replies():
    first, second, repeat = ids(flat("A", id=UUID), flat("B", id=UUID), flat("A", id=UUID))
    assert first == repeat == UUID != second


def test_an_id_that_is_personal_is_a_digest_with_or_without_masking():
    past = only(flat(id=f"ann@example.org/{UUID}"))
    assert "ann" not in past.id and masked(past).id == past.id


def test_the_turns_of_an_unnamed_conversation_share_it_and_another_hi_does_not():
    def pair(*messages):
        return {"messages": messages[:-1], "response": completion(messages[-1], "1")}

    calling, answer, later, other = replies(
        pair(SYSTEM, user("Hi"), CALLING),
        pair(SYSTEM, user("Hi"), CALLING, RESULT, assistant("Hello")),
        pair(user("Hi"), CALLING, RESULT, assistant("Hello"), *chat(*"ab" * 30)),
        pair(SYSTEM, *chat("Hi", "Good day")),
    )
    assert calling.conversation == answer.conversation == later.conversation != other.conversation


def test_rows_that_name_no_conversation_are_each_their_own():
    first, second = replies(flat(time="2026-03-04", session="NULL"), flat(time="2026-03-05", session="NULL"))
    assert first.conversation != second.conversation
