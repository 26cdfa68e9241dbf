"""Placeholders, the writer's own notes, and text that breaks off. These search a file as it is written."""

import re

from agents.proposals.guards.patterns.syntax import Branch, any_regex, regex

# The group is the variable's name.
VARIABLE = regex(r"\{\{ \s*+ ([^{}\s] [^{}\n]{0,80}?) \s{0,80}+ \}\}", example="{{ shop name }}")

OPEN = r"[\[(<]"
INSIDE = r"[^\])>\n]"
CLOSE = r"[\])>]"
LEFTOVERS = any_regex(
    re.IGNORECASE | re.MULTILINE,
    thinking=Branch("< /? think(ing)? >", example="</thinking>"),
    placeholder=Branch(
        rf"""
        {OPEN} \s* (insert | add | todo | tbd | placeholder | continue | fill[ ]in | rest[ ]of | remaining) \b
        {INSIDE}{{0,120}} {CLOSE}
        """,
        example="[Fill in the ferry times]",
    ),
    chinese_placeholder=Branch(
        r"[（(【\[] \s* (待补充 | 待定 | 此处 | 略[）)】\]] | 同上 | 其余)",
        example="营业时间【待定】",
    ),
    to_do=Branch(r"\b (?-i: TODO | TBD | FIXME) :", example="FIXME: ferry times"),
    rest_is_unchanged=Branch(
        r"""
        \b (rest | remainder) [ ]of[ ] (the[ ])? (original[ ])? (prompt | instructions) \b
        .{0,30} (unchanged | same | here | as[ ]before)
        """,
        example="The remainder of the instructions stay as before.",
    ),
    omission=Branch(
        rf"""
        {OPEN} {INSIDE}{{0,80}}
        \b (unchanged | as[ ]before | omitted | truncated | goes[ ]here) \W{{0,5}} {CLOSE}
        """,
        example="(timetable omitted)",
    ),
    preamble=Branch(
        r"""
        ^ [^\w\n]*+ ((sure | okay | certainly) \W++)?
        here('s | [ ]is) [ ] (the | your | an?) [ ] (\w+[ ]){0,2} (prompt | version | rewrite)
        """,
        example="Okay, here's a much tighter rewrite.",
    ),
)

DANGLING = any_regex(
    linking_word=Branch(
        r"""
        \b (
            the | an? | and | or | but | of | to | with | for | about | that | if | when | because
            | should | must | your | their | is | are | in | by | as | than | then | always | before
        ) \Z
        """,
        example="Greet the guest and",
    ),
    punctuation=Branch(r"([,，、:：(（] | \.\.\. | …) \Z", example="Greet the guest,"),
    chinese_linking_word=Branch(r"[的和或把在并] \Z", example="先问候客人并"),
    empty_list_item=Branch(r"\n [^\S\n]*+ ([-*] | \d+\.) \Z", example="1. Greet the guest.\n2."),
)
# A usual way to end a prompt. It is matched against the whole of the last line.
SHORT_LABEL = regex(r"\W* \w+ ([ ]\w+)? :", example="## Your answer:")
