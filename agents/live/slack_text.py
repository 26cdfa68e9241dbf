"""A reply as Slack messages: cut where a reader would cut it, and unable to ping anyone."""

import re
from collections.abc import Iterator

# Matches the "<" of <!channel>, <!subteam^S1> and <@U1>, which Slack obeys even in Markdown, but not of <!DOCTYPE.
_TOKEN = re.compile(r"< (?= \\?@ | \\?! (?: channel | here | everyone | group | subteam ) )", re.I | re.X)
_BROADCAST = re.compile(r"@ (?= (?: channel | here | everyone ) \b )", re.I | re.X)
# Matches "```python", with the mark as its group.
_FENCE = re.compile(r"[ \t]{0,20} ( `{3,20} | ~{3,20} ) [^`\n]*+ \n? \Z", re.X)
ZERO_WIDTH_SPACE = "\u200b"
LONGEST_OPENING = 60


def without_pings(text: str) -> str:
    """Nothing else is escaped, since that would show in code and break quotations and links."""
    return _BROADCAST.sub(f"@{ZERO_WIDTH_SPACE}", _TOKEN.sub("&lt;", text))


def split(text: str, limit: int) -> list[str]:
    """Between paragraphs if it can, else lines, else words. Code is cut only if it is too long for one message."""
    pieces = []
    for block, fence in _blocks(text):
        if len(block) <= limit:
            pieces.append(block)
        elif fence:
            pieces += _code_in_pieces(block, fence, limit)
        else:
            pieces += _cut(block, limit)
    messages = [""]
    for piece in pieces:
        if len(messages[-1]) + len(piece) > limit:
            messages.append("")
        messages[-1] += piece
    return [message.strip("\n") for message in messages if message.strip()]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each paragraph or block of code, the latter with its fence's mark. Together they are the text."""
    lines: list[str] = []
    fence = ""
    for line in re.findall(r"[^\n]*+\n?", text):
        opening = None if fence else _FENCE.match(line)
        if opening:
            yield "".join(lines), ""
            lines = [line]
            fence = opening[1]
            continue
        lines.append(line)
        if _closes(line, fence) or not (fence or line.strip()):
            yield "".join(lines), fence
            lines = []
            fence = ""
    yield "".join(lines), fence


def _closes(line: str, fence: str) -> bool:
    mark = line.strip()
    return bool(fence) and mark.startswith(fence) and not mark.strip(fence[0])


def _code_in_pieces(block: str, fence: str, limit: int) -> list[str]:
    """Each piece is a whole block, in the same language."""
    opening, _, code = block.partition("\n")
    if len(opening) > LONGEST_OPENING:
        return _cut(block, limit)
    body, _, last_line = code.rstrip("\n").rpartition("\n")
    if _closes(last_line, fence):
        code = body
    room = limit - len(opening) - len(fence) - len("\n\n\n")
    return ["\n".join([opening, piece.removesuffix("\n"), fence, ""]) for piece in _cut(code, room)]


def _cut(text: str, limit: int) -> list[str]:
    pieces = []
    start = 0
    while len(text) - start > limit:
        end = start + limit
        after_line = text.rfind("\n", start, end) + 1
        after_word = text.rfind(" ", start, end) + 1
        end = after_line or after_word or end
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]
