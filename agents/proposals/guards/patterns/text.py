"""How text divides into sentences, words and the items of a list."""

from agents.proposals.guards.patterns.syntax import Branch, any_regex, regex

SENTENCE_END = any_regex(
    full_stop=Branch(r"""(?<=[.!?]) ["”')\]]* \s+""", example='Say "thanks." Then stop.'),
    chinese_full_stop=Branch(r"(?<=[。！？]) \s*", example="先问候。再回答。"),
    # A line that starts in lower case is only wrapping.
    line_break=Branch(r"\n (?![ \t]*[a-z]) \s*", example="Be brief\nBe kind"),
)
WORD_ENDING = regex("(ing | ed | es | s | e | ly) $", example="shipping")
DIGIT_AS_LETTER = regex("[a-z] [013457] [a-z]", example="gr4ded")
WORD_SEPARATOR = regex(r"[\s，、；：]", example="退货，换货")
LIST_SEPARATOR = regex("[,，、;；]", example="tents, stoves")
