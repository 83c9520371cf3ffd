"""Storing the answers in workbooks that have come back."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from annotator.models import Assignment, Rater, Study
from annotator.workflows import activity
from annotator.workflows.desk import rating
from annotator.workflows.exports.sheets import code_of
from benchmark.errors import InputError, Place, quoted, raise_any
from benchmark.formats.files import Source
from benchmark.formats.tables import read_table
from benchmark.quotes import Quote, check_quotes, locate
from benchmark.sheets.columns import CODE, Form, Said
from benchmark.text import as_text, counted, fold

_CODE = re.compile(r"g([0-9]{1,18})(?:\.([0-9]{1,9}))?-[0-9a-f]{8}")
_OUTCOMES = {
    "stored": "stored",
    "known": "stored before",
    "skipped": "skipped",
    "blank": "left blank",
    "partial": "with turns left blank, and so not stored",
    "lost": "not stored, as the place has gone to someone else",
}


@dataclass
class _Returned:
    task: rating.Task
    rows: dict[int | None, tuple[Place, Said]] = field(default_factory=dict)


def take_back(study: Study, sources: Sequence[Source], by: Rater | None = None) -> str:
    """Every row is checked before any is stored. The same file again stores nothing."""
    if study.archived:
        raise InputError("The study is archived, and takes no more ratings.")
    returned: dict[int, _Returned] = {}
    problems: list[str] = []
    for source in sources:
        try:
            problems += _read(study, source, returned)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError("Nothing was stored.", *problems)
    outcomes = Counter(map(_store, returned.values()))
    parts = [f"{outcomes[key]:,} {words}" for key, words in _OUTCOMES.items() if outcomes[key]]
    summary = f"Of {counted(outcomes.total(), 'transcript')} on sheets: {'; '.join(parts)}."
    activity.log(study, by, summary)
    return summary


def _read(study: Study, source: Source, returned: dict[int, _Returned]) -> Iterator[str]:
    table = read_table(source, [CODE])
    columns = {fold(name): name for name in table.columns}
    if fold(CODE) not in columns:
        raise InputError(f"{table.name}: it has no column “{CODE}”, so it is not a round's sheet.")

    @cache
    def form_of(version: int) -> Form:
        form = Form(study.codebook.version(version))
        raise_any(
            f"{table.name}: the column “{column.heading}” is missing."
            for column in form.columns
            if fold(column.heading) not in columns
        )
        return form

    for place, row in table.rows:
        code = as_text(row.get(columns[fold(CODE)])).strip().lower()
        if not (found := _seat(study, code, returned)):
            yield f"{place}: {quoted(code)} is not the code of an item on this study's sheets."
            continue
        seat, turn = found
        form = form_of(seat.task.assignment.scheme_version)
        try:
            if said := form.read(row):
                _check(seat.task, turn, said)
                first, earlier = seat.rows.setdefault(turn, (place, said))
                if earlier != said:
                    raise InputError(
                        f"it has other answers on {first}. If two people filled in copies of one "
                        "sheet, only one can count."
                    )
        except InputError as error:
            yield from error.at(place)


def _seat(
    study: Study, code: str, returned: dict[int, _Returned]
) -> tuple[_Returned, int | None] | None:
    if not (parts := _CODE.fullmatch(code)):
        return None
    pk, turn = int(parts[1]), int(parts[2]) if parts[2] else None
    if code != code_of(study, pk, turn):
        return None
    if pk not in returned:
        seats = Assignment.objects.select_related("rater__study", "entry__transcript", "round")
        if not (assignment := seats.filter(pk=pk, on_sheet=True, round__study=study).first()):
            return None
        returned[pk] = _Returned(rating.task_of(assignment.rater, assignment))
    return returned[pk], turn


def _check(task: rating.Task, turn: int | None, said: Said) -> None:
    if not said.skipped:
        answers = rating.checked_answers(task.scheme, said.answers)
        shown = len(task.view.up_to(task.scheme, turn))
        check_quotes(task.scheme, answers, _quotes(task, turn, said), task.view, shown)


def _quotes(task: rating.Task, turn: int | None, said: Said) -> list[Quote]:
    """Each in the last message that has its words, up to the one that is rated."""
    last = len(task.view.messages) - 1 if turn is None else turn
    texts = [(index, task.view.messages[index]["content"]) for index in range(last, -1, -1)]
    return [
        Quote(
            label=label, message=next((i for i, x in texts if locate(words, x)), last), text=words
        )
        for label, words in said.quotes.items()
    ]


def _store(seat: _Returned) -> str:
    task, assignment = seat.task, seat.task.assignment
    if not seat.rows:
        return "blank"
    if any(said.skipped for _, said in seat.rows.values()):
        rating.skip(assignment.rater, assignment.pk)
        return "known" if assignment.state == Assignment.State.RATED else "skipped"
    if not seat.rows.keys() >= set(task.unrated):
        return "partial"
    before = {turn: row.pk for turn, row in task.ratings.items()}
    try:
        for turn in (turn for turn in seat.task.turns if turn in seat.rows):
            said = seat.rows[turn][1]
            quotes = _quotes(task, turn, said)
            task = rating.submit(assignment.rater, assignment.pk, said.answers, turn, quotes=quotes)
    except rating.SeatTakenError:
        return "lost"
    return "known" if before == {turn: row.pk for turn, row in task.ratings.items()} else "stored"
