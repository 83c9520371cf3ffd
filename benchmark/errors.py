"""Errors that a user can mend."""

from collections.abc import Iterable
from dataclasses import dataclass

MOST_PROBLEMS_SHOWN = 25


@dataclass(frozen=True, slots=True)
class Place:
    """Where in a user's file something stands."""

    file: str
    row: int | None = None

    def __str__(self) -> str:
        return self.file if self.row is None else f"{self.file}, row {self.row}"


class InputError(Exception):
    """Bad input. Each problem says what is wrong, where, and if possible what to do."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def lines(self) -> list[str]:
        hidden = len(self.problems) - MOST_PROBLEMS_SHOWN
        shown = list(self.problems[:MOST_PROBLEMS_SHOWN])
        return [*shown, f"… and {hidden:,} more problems."] if hidden > 0 else shown

    def at(self, place: Place | str) -> list[str]:
        return [f"{place}: {problem}" for problem in self.problems]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def raise_any(problems: Iterable[str]) -> None:
    if found := list(problems):
        raise InputError(*found)


def quoted(value: object) -> str:
    """A user's value, short and free of control characters, for use in a message."""
    text = repr(value)
    return text if len(text) <= 70 else f"{text[:66]}…{text[-1]}"
