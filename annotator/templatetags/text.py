"""Filters that show users' text as text."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from django import template
from django.utils.safestring import SafeString

from benchmark.text import as_text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

register = template.Library()
register.filter("as_text", as_text)


@cache
def _renderer(line_breaks: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def unstyled(self: Any, tokens: Any, index: int, options: Any, env: Any) -> Any:
        # A table's alignment is an inline style, which the content security policy refuses.
        tokens[index].attrs.pop("style", None)
        return self.renderToken(tokens, index, options, env)

    # HTML stays text. So do links and images, whose addresses a rater must see and never load.
    renderer = MarkdownIt("js-default", {"breaks": line_breaks})
    renderer.disable(["image", "link", "autolink", "reference", "entity", "escape"])
    for rule in ("th_open", "td_open"):
        renderer.add_render_rule(rule, unstyled)
    return renderer


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(_renderer(False).render(text))


@register.filter
def chat_markdown(text: str) -> SafeString:
    return SafeString(_renderer(True).render(text))


@register.filter
def first_paragraph(text: str) -> str:
    return text.strip().partition("\n\n")[0]


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """`mapping.items` in a template would give a user's own key called "items"."""
    return list(mapping.items())
