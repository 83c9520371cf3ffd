"""The rows of a mapped table as records."""

import json
from collections.abc import Callable
from typing import Any

from benchmark.errors import InputError, Place, quoted
from benchmark.formats.layout import Layout
from benchmark.formats.mapping import FIELDS, Blank
from benchmark.formats.tables import Table
from benchmark.scheme import Scheme
from benchmark.text import as_text, to_json

_ROLES = {"system": "system", "prompt": "user", "response": "assistant"}


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def row_reader(
    table: Table, layout: Layout, scheme: Scheme, blank: Blank
) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """A function from a row to its record, in JSON form."""
    if blank == "ask":
        _refuse_ambiguous_blanks(table, layout, scheme)
    about_rating = _columns_about_the_rating(table, layout)
    about_item = [column for column in layout.meta if column not in about_rating]
    constant_meta = {k: v for k, v in layout.constants.items() if k not in FIELDS}

    def read(row: dict[str, Any]) -> dict[str, Any]:
        cells = _fields(row, layout)
        ratings = []
        for (kind, rater), columns in layout.raters.items():
            answers = {name: row.get(column) for name, column in columns.items()}
            for name, cell in answers.items():
                if blank == "no" and kind != "judge" and is_blank(cell):
                    answers[name] = False if scheme.by_name[name].type == "flag" else None
            if not all(map(is_blank, answers.values())):
                rating = {"rater": rater or cells.get("rater"), "kind": kind, "answers": answers}
                if kind == "human" and not rater and (meta := _meta(row, about_rating)):
                    rating["meta"] = meta
                ratings.append(rating | {"turn": cells.get("turn")})
        names = ("prompt_id", "model", "condition", "epoch", "cluster")
        return {name: cells.get(name) for name in names} | {
            "meta": _meta(row, about_item) | constant_meta,
            "messages": _messages(cells),
            "ratings": ratings,
        }

    return read


def _fields(row: dict[str, Any], layout: Layout) -> dict[str, Any]:
    cells = {name: row.get(column) for name, column in layout.fields.items()}
    if len(layout.ids) == 1:
        cells["prompt_id"] = row.get(layout.ids[0])
    elif any(parts := [as_text(row.get(column)) for column in layout.ids]):
        cells["prompt_id"] = to_json(parts)
    return cells | layout.constants


def _meta(row: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    cells = {column: row.get(column) for column in columns if not is_blank(row.get(column))}
    if isinstance(nested := cells.get("meta"), dict):
        cells = nested | {column: cell for column, cell in cells.items() if column != "meta"}
    return {k: cell.strip() if isinstance(cell, str) else cell for k, cell in cells.items()}


def _messages(cells: dict[str, Any]) -> list[Any]:
    messages = cells.get("messages")
    if isinstance(messages, str) and messages.strip():
        try:
            messages = json.loads(messages)
        except (ValueError, RecursionError):
            raise InputError(f"messages should be a JSON list, not {quoted(messages)}.") from None
    if not is_blank(messages):
        if not isinstance(messages, list):
            raise InputError(f"messages should be a list, not {quoted(messages)}.")
        if is_blank(cells.get("response")):
            return messages
        return [*messages, {"role": "assistant", "content": as_text(cells["response"])}]
    if is_blank(cells.get("prompt")) and is_blank(cells.get("response")):
        return []
    # An empty response is a reply too: the model said nothing.
    return [
        {"role": role, "content": as_text(cells[name])}
        for name, role in _ROLES.items()
        if name in cells and (name == "response" or not is_blank(cells[name]))
    ]


def _columns_about_the_rating(table: Table, layout: Layout) -> list[str]:
    """With one rating a row, a column that varies within an item, such as the time taken."""
    if "rater" not in layout.fields:
        return []
    first_rows: dict[str, dict[str, Any]] = {}
    varying: set[str] = set()
    for _, row in table.rows:
        cells = _fields(row, layout)
        item = to_json([cells.get(name) for name in ("prompt_id", "model", "condition", "epoch")])
        first = first_rows.setdefault(item, row)
        varying.update(column for column in layout.meta if row.get(column) != first.get(column))
    return [column for column in layout.meta if column in varying]


def _refuse_ambiguous_blanks(table: Table, layout: Layout, scheme: Scheme) -> None:
    """In a sheet of ticks and blanks, a blank may be "no" or "not rated". Only its owner knows."""
    for (kind, _), columns in layout.raters.items():
        flags = [(scheme.by_name[name], column) for name, column in columns.items()]
        flags = [(label, column) for label, column in flags if label.type == "flag"]
        first_blank: tuple[Place, str] | None = None
        answers = set()
        for place, row in table.rows:
            for label, column in flags:
                if is_blank(row.get(column)):
                    first_blank = first_blank or (place, column)
                else:
                    answers.add(label.parse(row[column]))
        if first_blank and answers == {True} and kind != "judge":
            raise InputError(
                f"{first_blank[0]}: {quoted(first_blank[1])} is blank, and this rater never says "
                "no. Does a blank mean no, or not rated? Choose with --blank no or --blank missing."
            )
