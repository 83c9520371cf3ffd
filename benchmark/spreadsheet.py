"""Writing CSV that a spreadsheet will not run."""

import csv
from collections.abc import Iterable
from typing import IO

from benchmark.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def cell(value: object) -> object:
    """Text that would run as a formula gets an apostrophe; removing one restores any text."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip("' ").startswith(_FORMULA_STARTS) else text


def write_rows(stream: IO[str], rows: Iterable[Iterable[object]]) -> None:
    csv.writer(stream).writerows(map(cell, row) for row in rows)
