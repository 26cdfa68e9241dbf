"""What an e-mail address, a card number and a phone number look like in plain text."""

import re

# How far before a number a word can say what it is.
CUE_WITHIN = 40

# An @, or seven digits close together. The last branch is for JSON, which may spell either with an escape.
_WORTH_A_LOOK = re.compile(r"@ | %40 | \d (?: \D{0,3} \d ){6} | \\u00[34]", re.VERBOSE)

# Latin, Greek and Cyrillic. Scripts without spaces are left out, or the sentence would go with the address.
_LETTER = "A-Za-z\u00c0-\u024f\u0370-\u052f"
_LOCAL = f"[{_LETTER}0-9_.+-]"
# Such as ann.o'neil+shop@mail.example.org, but not logo@2x.png or react@18.2.0.
_EMAIL = re.compile(
    rf"""
    (?<! {_LOCAL} ) {_LOCAL}++ (?: ' {_LOCAL}++ )?
    (?: @ | %40 ) (?! \dx\. )
    (?: [{_LETTER}0-9-]{{1,63}}+ \. ){{1,8}} [{_LETTER}]{{2,24}}
    """,
    re.VERBOSE,
)

# A number that is joined to more, as in ORD-4155552671 or 0.4155552671, is a part of something else.
_START = r"(?= [\d(] ) (?<! [A-Za-z\d_$€£¥] ) (?<! [A-Za-z\d]- ) (?<! \d\. )"
_END = r"(?! [A-Za-wyz\d_] | -[A-Za-z\d] | \.\d )"
_SPACE = "[ \u00a0\u202f]"
_GAP = "[ \u00a0\u202f.\u2010-\u2013-]"

_CARD = re.compile(
    rf"""
    {_START}
    (?: (?P<fours> \d{{4}} (?: {_GAP}{{1,3}} \d{{4}} ){{3}} ) (?P<more> {_GAP} \d{{3}} )?  # 4111 1111 1111 1111
      | \d{{4}} {_GAP} \d{{6}} {_GAP} \d{{4,5}}  # 3782 822463 10005
      | \d{{4}} {_GAP} \d{{4}} {_GAP} \d{{4}} {_GAP} \d{{3}}
      | \d{{13,19}}
    )
    {_END}
    """,
    re.VERBOSE,
)
# The first digits and the lengths that the large networks use.
_ISSUED = re.compile(
    r"(?: 2[2-7] | 35 | [456]\d ) \d{14} | 3[47] \d{13} | 3[0689] \d{12} | [46] \d{18}", re.VERBOSE
)

# Such as +44 (0)20 7946 0958. It may run on into the next number, which is given back.
_INTERNATIONAL = re.compile(
    rf"\+ (?<! \d\+ ) [ ]? \(? [1-9] (?: (?: {_GAP} | [()/] ){{0,3}} \d ){{6,18}}", re.VERBOSE
)
_AMOUNT = re.compile(r"\+ \d{1,15} \. \d\d?", re.VERBOSE)
_DIGITS = re.compile(r"\d+")
# Any other number of 7 to 15 digits, in groups or not.
_NUMBER = re.compile(
    rf"""
    {_START} (?: \( \d{{2,5}} \) {_GAP}? )? \d (?: (?: {_GAP} | / )? \d ){{5,14}} {_END}
    """,
    re.VERBOSE,
)
# The groupings that are a phone number even with no word to say so.
_NATIONAL = re.compile(
    rf"""
    {_START}
    (?: (?: 1 {_GAP}? )? (?: \( [2-9]\d\d \) {_GAP}? | [2-9]\d\d {_GAP} ) \d{{3}} {_GAP} \d{{4}}  # (415) 555-2671
      | 0[1-9] (?: {_GAP} \d\d ){{4}}  # 06 12 34 56 78
      | (?: \( 0[1-9]\d{{0,3}} \) {_GAP}? | 0[1-9]\d{{0,3}} {_GAP} ) \d{{3,4}} {_GAP} \d{{3,4}}  # 020 7946 0958
      | (?: \( 0[1-9]\d{{1,3}} \) {_SPACE}? | 0[1-9]\d{{1,3}} {_SPACE} ) \d{{6,8}}  # 07911 123456
      | 1[3-9]\d {_GAP} \d{{4}} {_GAP} \d{{4}}  # 138 0013 8000
    )
    {_END}
    """,
    re.VERBOSE,
)
# The start of 2026-03-04 or 4/3/26, a range of years, an IP address, or a price.
_DATE_OR_AMOUNT = re.compile(
    r"""
      (?: 19|20 )\d\d [./-] \d\d? [./-] \d\d? (?!\d)
    | \d\d? [./-] \d\d? [./-] (?: (?: 19|20 )\d\d (?!\d) | \d\d (?! [\d./-] ) )
    | (?: (?: 19|20 )\d\d - (?: 19|20 )\d\d | \d{1,3} (?: \.\d{1,3} ){3} | \d{1,15} \. \d\d? ) \Z
    """,
    re.VERBOSE,
)

_PHONE_CUE = re.compile(
    r"""
      phone | (?<![a-z]) (?: tel | mobile | cell | fax | whatsapp | sms | msisdn | call | dial | ring ) (?![a-z])
    | tel[eé]fon | téléphone | handy | (?: text | reach | contact ) [ ] (?: me | us ) | my [ ] number
    | (?: mobile | cell | contact ) [ _]? n | 电话 | 手机 | 電話
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CARD_CUE = re.compile(r"card | visa | amex | karte | carte | tarjeta | 卡", re.VERBOSE | re.IGNORECASE)
# The end of "order number is " or "invoice_id: ".
_REFERENCE_CUE = re.compile(
    r"""
    (?<![a-z])
    (?: order | invoice | ticket | tracking | booking | ref | reference | sku | serial | isbn | imei | version | 订单号? )
    [ _]? (?: number | no\.? | id | code )? (?: [ ] is )? [ :=\#"']{0,4} \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)


def may_hold_any(text: str) -> bool:
    return bool(_WORTH_A_LOOK.search(text))


def without_personal_data(text: str, name: str = "") -> str:
    """`name` is read as if it stood before the text."""
    label = f"{name[-CUE_WITHIN:]}: " if name else ""
    if "@" in text or "%40" in text:
        text = _EMAIL.sub("[email]", text)
    text = _INTERNATIONAL.sub(_international, text)
    text = _without_cards(text, label)
    text = _NATIONAL.sub(lambda match: _national(match[0], _before(match, label)), text)
    return _NUMBER.sub(lambda match: _phone_if_called_one(match[0], _before(match, label)), text)


def _before(match: re.Match[str], label: str) -> str:
    start = match.start()
    return (label + match.string[max(0, start - CUE_WITHIN) : start])[-CUE_WITHIN:]


def _without_cards(text: str, label: str) -> str:
    """A card can start inside a run of digits that is not one, as in "since 2024 4111 1111 1111 1111"."""
    kept = []
    end = 0
    position = 0
    while match := _CARD.search(text, position):
        position = match.start() + 1
        if _holds_a_card(match, _before(match, label)):
            kept.append(text[end : match.start()])
            end = position = match.end()
    return "[card]".join([*kept, text[end:]])


def _holds_a_card(match: re.Match[str], before: str) -> bool:
    if match[0].isdecimal() and _REFERENCE_CUE.search(before):
        return False
    # Three more digits are the end of a long number, or else the security code.
    return _is_card(match[0], before) or bool(match["more"] and _is_card(match["fours"], before))


def _is_card(number: str, before: str) -> bool:
    digits = [int(character) for character in number if character.isdecimal()]
    doubled = [sum(divmod(2 * digit, 10)) for digit in digits[-2::-2]]
    passes_luhn = (sum(digits[-1::-2]) + sum(doubled)) % 10 == 0
    return passes_luhn and bool(_ISSUED.fullmatch("".join(map(str, digits))) or _CARD_CUE.search(before))


def _international(match: re.Match[str]) -> str:
    """The longest start of it that is a real number, or else that has a length which its country uses."""
    import phonenumbers

    text = match[0]
    if _AMOUNT.fullmatch(text):
        return text
    possible = []
    for group in reversed(list(_DIGITS.finditer(text))):
        try:
            number = phonenumbers.parse(text[: group.end()])
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            return "[phone]" + text[group.end() :]
        if phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE:
            possible.append("[phone]" + text[group.end() :])
    return possible[0] if possible else text


def _national(number: str, before: str) -> str:
    return number if _REFERENCE_CUE.search(before) else "[phone]"


def _phone_if_called_one(number: str, before: str) -> str:
    is_long_enough = sum(map(str.isdecimal, number)) >= 7
    if not is_long_enough or not _PHONE_CUE.search(before) or _DATE_OR_AMOUNT.match(number):
        return number
    return _national(number, before)
