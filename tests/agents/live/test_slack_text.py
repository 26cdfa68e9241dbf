import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agents.live.slack_text import split, without_pings

LIMIT = 120
words = st.text("abcé*_", min_size=1, max_size=15).map("w{}".format)
lines = st.lists(words, min_size=1, max_size=25).map(" ".join)
prose = st.lists(lines, min_size=1, max_size=4).map("\n".join)
code_lines = st.lists(
    st.sampled_from(["", "    x = 1", "# no heading", "print(a, b)", "``", "~~~"]), max_size=30
)
code = st.tuples(st.sampled_from(["```", "````"]), code_lines).map(
    lambda c: "\n".join([f"{c[0]}python", *c[1], c[0]])
)
replies = st.lists(prose | code, min_size=1, max_size=6).map("\n\n".join)


def read(texts):
    """The words of prose, and the lines of code with their language, as a Markdown parser sees them."""
    found = []
    for token in (token for text in texts for token in MarkdownIt().parse(text)):
        if token.type == "fence":
            found += [(token.info, line) for line in token.content.split("\n") if line]
        else:
            found += token.content.split()
    return found


@given(replies)
def test_every_piece_fits_and_no_word_or_line_of_code_is_cut_or_changes_its_kind(text):
    pieces = split(text, LIMIT)
    assert all(0 < len(piece) <= LIMIT for piece in pieces)
    assert read(pieces) == read([text])


@given(st.text("ab `~\n", max_size=600))
def test_any_text_fits_and_keeps_its_letters(text):
    pieces = split(text, LIMIT)
    assert all(len(piece) <= LIMIT for piece in pieces)
    assert all("".join(pieces).count(letter) >= text.count(letter) for letter in "ab")


def test_code_that_fits_one_message_is_not_cut():
    block = "```\n" + "line\n\n" * 15 + "```"
    assert split(f"{'word ' * 15}\n{block}", LIMIT)[1] == block


@pytest.mark.parametrize(
    "ping", ["<!channel>", "<!HERE|here>", "<\\!everyone>", "<!subteam^S1>", "<@U1>", "```\n<!channel>"]
)
def test_a_mention_is_disarmed(ping):
    assert "<" not in without_pings(ping)


def test_a_bare_broadcast_is_disarmed_and_the_rest_of_markdown_is_left():
    assert "@channel" not in without_pings("Hi @channel")
    text = "> a < b & [c](https://example.com/?d=1&e=2) <!DOCTYPE html> @channels"
    assert without_pings(text) == text
