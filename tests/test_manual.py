import re

import pytest

from tests import command_reference
from tests.guides import GUIDES, ROOT, blocks_of, first_missing


def test_the_command_reference_is_what_the_parsers_say():
    written = command_reference.PAGE.read_text(encoding="utf-8")
    assert written == command_reference.page(), "Run `python -m tests.command_reference`."


def test_every_command_and_argument_has_help():
    for name, parser in command_reference.parsers().items():
        assert parser.description and parser.format_help(), name
        assert not [action.dest for action in parser._actions if not action.help], name


def test_every_guide_with_commands_is_followed_by_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests/end_to_end").glob("test_*.py"))
    with_commands = {path.stem for path in GUIDES.glob("*.md") if "sh" in dict(blocks_of(path.stem))}
    assert with_commands == set(re.findall(r'Guide\("([\w-]+)"', tests))


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        ("v1 scores 60%.\n…\nTook … s.", None),
        ("v1 scores 90%.", "v1 scores 90%."),
        ("v1 scores", "v1 scores"),
        ("Took 3 s.\nv1 scores 60%.", "v1 scores 60%."),
    ],
)
def test_a_guide_may_show_only_lines_that_were_printed(shown, missing):
    assert first_missing(shown, "v1 scores 60%.\nBy tag:\nTook 3 s.\n") == missing
