"""djLint leaves a line alone when it mixes text with template tags, however long it is."""

from pathlib import Path

TEMPLATES = Path(__file__).parents[2] / "templates"
LONGEST_LINE = 120


def test_at_most_one_template_line_in_twenty_is_long():
    lines = []
    for path in TEMPLATES.rglob("*.html"):
        lines += path.read_text(encoding="utf-8").splitlines()
    long_lines = [line for line in lines if len(line) > LONGEST_LINE]
    assert len(long_lines) / len(lines) <= 0.05
