"""The import page's account of a table: what each column holds, guessed and then corrected."""

from dataclasses import dataclass
from typing import Any, get_args

from django.http import QueryDict

from benchmark.errors import raise_any
from benchmark.formats.guessing import guess_columns
from benchmark.formats.mapping import FIELDS, AnswerColumn, Blank, TableMapping
from benchmark.formats.table_records import is_blank
from benchmark.formats.tables import Table
from benchmark.merging import Repeats
from benchmark.scheme import Scheme
from benchmark.text import as_text

GIVERS = {"human": "A person", "judge": "A judge", "gold": "Gold"}
CONSTANTS = ("model", "condition")


@dataclass(frozen=True)
class ColumnChoice:
    name: str
    samples: list[str]
    # "meta", "ignore", "field:NAME" or "label:NAME".
    holds: str
    kind: str
    rater: str


class MappingForm:
    def __init__(self, table: Table | None, scheme: Scheme, posted: QueryDict) -> None:
        self.fields = [(f"field:{name}", title) for name, title in FIELDS.items()]
        self.labels = [(f"label:{label.name}", label.heading) for label in scheme.labels]
        self.givers = GIVERS
        self.constants = {name: posted.get(name, "").strip() for name in CONSTANTS}
        self.blank: Any = _one_of(posted.get("blank"), get_args(Blank))
        self.repeats: Any = _one_of(posted.get("repeats"), get_args(Repeats))
        self.columns = []
        for index, (name, guess) in enumerate(
            guess_columns(table, scheme).items() if table else ()
        ):
            cells = (row.get(name) for _, row in table.rows[:50]) if table else ()
            samples = dict.fromkeys(as_text(cell)[:60] for cell in cells if not is_blank(cell))
            guessed = f"field:{guess.field}" if guess.field else f"label:{guess.label}"
            self.columns.append(
                ColumnChoice(
                    name,
                    sorted(samples)[:2],
                    posted.get(f"holds{index}", guessed if guess.field or guess.label else "meta"),
                    _one_of(posted.get(f"kind{index}", guess.kind), tuple(GIVERS)),
                    posted.get(f"rater{index}", guess.rater).strip(),
                )
            )

    def mapping(self) -> TableMapping:
        columns, answers, problems = [], [], []
        named_by_row = any(column.holds == "field:rater" for column in self.columns)
        for column in self.columns:
            what, _, name = column.holds.partition(":")
            by_the_row = what == "label" and column.kind == "human" and not column.rater
            if what == "field" or (by_the_row and named_by_row):
                columns.append((name, column.name))
            elif what == "label" and (column.rater or column.kind == "gold"):
                kind: Any = column.kind
                answers.append(
                    AnswerColumn(kind, column.rater * (kind != "gold"), name, column.name)
                )
            elif what == "label":
                problems.append(f"Give a name to whoever answered the column “{column.name}”.")
        fields = dict(columns)
        if self.columns and "prompt_id" not in fields:
            if "prompt" in fields:
                columns.append(("prompt_id", fields["prompt"]))
            else:
                problems.append("Choose the column that holds the prompt's id.")
        raise_any(problems)
        return TableMapping(
            columns=columns,
            constants={name: value for name, value in self.constants.items() if value},
            answers=answers,
            ignored=[column.name for column in self.columns if column.holds == "ignore"],
            meta=[column.name for column in self.columns if column.holds == "meta"],
            blank=self.blank,
            repeats=self.repeats,
        )


def _one_of(value: str | None, allowed: tuple[str, ...]) -> str:
    return value if value in allowed else allowed[0]
