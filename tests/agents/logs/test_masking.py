import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.logs.masking import mask_text, masked
from agents.logs.past_replies import PastReply
from agents.models.conversation import masked_key

CAUGHT = {
    "Write to ann.o'neil+shop@mail.example.co.uk.": "Write to [email].",
    "'josé@exämple.de', ?to=ann%40example.org": "'[email]', ?to=[email]",
    "请发到ann@example.org谢谢": "请发到[email]谢谢",
    "It is +44 (0)20 7946 0958 24 hours a day": "It is [phone] 24 hours a day",
    "whatsapp:+14155552671, +1 555 123 4567 or +49 30/901820": "whatsapp:[phone], [phone] or [phone]",
    "(415) 555-2671, 415.555.2671, 555-123-4567 or 1-800-555-0199 x12": "[phone], [phone], [phone] or [phone] x12",
    "020 7946 0958, 07911 123456, 06 12 34 56 78 or 0412 345 678": "[phone], [phone], [phone] or [phone]",
    "Call me on 4155552671.": "Call me on [phone].",
    "My phone number is 98765 43210": "My phone number is [phone]",
    "Tel: 555-0199": "Tel: [phone]",
    "手机13800138000谢谢": "手机[phone]谢谢",
    "4111 1111 1111 1111 12/26": "[card] 12/26",
    "4111-1111-1111-1111 123": "[card]",
    "5555555555554444 and 3782 822463 10005": "[card] and [card]",
    "Order 1234 4111 1111 1111 1111": "Order 1234 [card]",
    "My card is 4222222222222": "My card is [card]",
    '{"to":"Hi\\nann\\u0040example.org", "phone": 4155552671,"order":4155552671}': (
        '{"to":"Hi\\n[email]", "phone": "[phone]","order":4155552671}'
    ),
}
LEFT = [
    "2026-03-04 10:15:00+01:00, 04.03.2026, 03/04/2026 10:15 and 1772619300000",
    "Call me on 2026-03-04 or 04.03.2026",
    "$1,299.99, 1 299 000 €, +12345678.90 and 0.4111111111111111",
    "Order 415-555-2671, #4155552671, ORD-415-555-2671 and 112-1234567-1234567",
    "Tracking number: 4111111111111111",
    "4111 1111 1111 1112",
    "I will call about order 12345678",
    "My phone order 12345678 cost 12345.67",
    "v1.22.333, 10.0.19045.3803, react@18.2.0, logo@2x.png and 192.168.100.200",
    "41111111-1111-1111-8111-415555267100 and ISBN 978-0-306-40615-7",
    "02134-1234",
]


@pytest.mark.parametrize("text", CAUGHT)
def test_what_is_masked(text):
    assert mask_text(text) == CAUGHT[text]


@pytest.mark.parametrize("text", LEFT)
def test_what_is_left_alone(text):
    assert mask_text(text) == text


def test_every_text_of_a_reply_is_masked():
    def reply_with(email, card, key):
        call = {"id": "c1", "function": {"name": "pay", "arguments": json.dumps({"card": card, "sum": 12.5})}}
        messages = [
            {"role": "user", "content": [{"type": "text", "text": email}]},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": email},
        ]
        texts = {"reply": email, "error": email, "steps": [{"result": [email]}], "vars": {email: {"n": card}}}
        return PastReply(id="1", conversation=key, messages=messages, tool_calls=[call], **texts)

    email = "ann@example.org"
    past = reply_with(email, 4111111111111111, email)
    assert masked(past) == reply_with("[email]", "[card]", masked_key(email))
    assert past == reply_with(email, 4111111111111111, email)


def test_variables_whose_names_are_masked_stay_apart():
    past = PastReply(id="1", conversation="c", messages=[], reply="", vars={"a@b.org": 1, "c@d.org": 2})
    assert list(masked(past).vars.values()) == [1, 2]


TEXTS = st.lists(st.sampled_from([*CAUGHT, *LEFT, "\n", '"', "\\", " "]), max_size=4).map(" ; ".join)
VALUES = st.recursive(
    TEXTS | st.integers() | st.floats(allow_nan=False) | st.just(4111111111111111),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner) | inner.map(json.dumps),
    max_leaves=6,
)


@given(VALUES)
def test_json_stays_json_and_keeps_no_address(value):
    changed = mask_text(json.dumps([value]))
    assert len(json.loads(changed)) == 1 and "@mail.example" not in changed
