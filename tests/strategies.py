"""Hypothesis strategies for versions and cases."""

import base64

from hypothesis import strategies as st

from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric

characters = st.characters(codec="utf-8", exclude_characters="\x00\ufeff")
text = st.text(characters | st.sampled_from("=-'\",;\n\r 0"), min_size=1, max_size=20).filter(str.strip)
names = st.text("abc好-_", min_size=1, max_size=5)
points = st.integers(1, 400).map(lambda n: n / 4)
checks = st.builds(
    Check,
    st.sampled_from(["equals", "contains"]),
    text,
    points,
    match_case=st.booleans(),
    negate=st.booleans(),
    others=st.lists(text, max_size=1),
)
rubrics = st.builds(
    Rubric, st.lists(checks, max_size=2), st.lists(st.builds(Criterion, text, points), max_size=2)
)
turns = st.fixed_dictionaries({"role": st.sampled_from(["system", "user", "assistant"]), "content": text})
encoded = st.binary(max_size=20).map(lambda data: base64.b64encode(data).decode())
drafts = st.lists(
    st.builds(
        Draft,
        input=text,
        rubric=rubrics.filter(lambda rubric: rubric.items) | text.map(Rubric.expecting),
        context=st.lists(turns, max_size=2),
        tags=st.lists(text, max_size=2, unique=True),
        split=st.sampled_from(["train", "validation", "holdout"]),
        key=st.just("") | names,
        attachments=st.dictionaries(st.sampled_from(["statement/a.bin", "rubric/b/c.txt"]), encoded),
    ),
    min_size=1,
    max_size=4,
)
