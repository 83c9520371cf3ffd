"""A transcript's messages, as a page shows them."""

from collections.abc import Sequence
from typing import Any


def bubbles(
    messages: Sequence[dict[str, Any]], unit: str, turn: int | None
) -> list[dict[str, Any]]:
    """The messages, with `rated` set on the one that the labels are about."""
    if unit == "response":
        replies = [
            index for index, message in enumerate(messages) if message["role"] == "assistant"
        ]
        turn = replies[-1] if replies else len(messages) - 1
    return [message | {"rated": index == turn} for index, message in enumerate(messages)]
