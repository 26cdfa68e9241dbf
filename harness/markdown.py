"""A model's Markdown as HTML that can run nothing and load nothing."""

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

LONGEST = 30_000
# Raw HTML stays text, and an image becomes a link. markdown-it itself refuses links such as javascript:.
_parser = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)


def render(text: str) -> SafeString:
    if len(text) > LONGEST:
        return format_html('<div class="text">{}</div>', text)
    tokens = _parser.parse(text)
    for token in tokens:
        _adjust(token)
        for child in token.children or ():
            _adjust(child)
    html = _parser.renderer.render(tokens, _parser.options, {})
    return format_html('<div class="markdown">{}</div>', mark_safe(html))


def _adjust(token: Token) -> None:
    token.attrs.pop("style", None)
    if token.type == "heading_open":
        token.tag = "p"
        token.attrs = {"class": "title"}
    elif token.type == "heading_close":
        token.tag = "p"
    elif token.type == "link_open":
        token.attrs["rel"] = "nofollow noreferrer"
