"""Finding the transcripts that the rows of a user's file became when it was imported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import PurePath

from django.db.models import Q

from annotator.models import Study
from annotator.workflows.imports.plan import transcripts_with
from annotator.workflows.snapshots import Snapshot
from benchmark.errors import InputError, quoted
from benchmark.formats.files import Source
from benchmark.formats.format import Reading
from benchmark.formats.mapping import TableMapping
from benchmark.formats.reading import RowIdentity, find_records, identify_rows, open_files
from benchmark.messages import text_of
from benchmark.records import Identity, Record, parse_record

_ROWS_COMPARED = 100
_ADVICE = "Name its ids as at the import: --map prompt_id=COLUMN, --set model=NAME and so on."


def mapping_for(study: Study, source: Source, given: TableMapping) -> TableMapping:
    """The mapping that is given, over that of the file's import or of the latest one that fits."""
    imports = study.batches.filter(published=True).exclude(mapping="").order_by("-pk")
    known = list(imports.values_list("description", "mapping"))
    own = [TableMapping.from_text(x) for names, x in known if _names(names, source)]
    # A constant, such as the model, holds only for files of this name, and only if all agree.
    agreed = {
        name: value
        for name, value in (own[0].constants if own else {}).items()
        if all(mapping.constants.get(name) == value for mapping in own)
    }
    for earlier in [*own, *map(TableMapping.from_text, dict.fromkeys(x for _, x in known))]:
        named = {name for name, _ in given.columns} | given.constants.keys()
        mapping = replace(
            earlier,
            columns=[*(x for x in earlier.columns if x[0] not in named), *given.columns],
            constants={k: v for k, v in agreed.items() if k not in named} | given.constants,
            sheets=given.sheets or earlier.sheets,
        )
        with suppress(InputError):
            if next(identify_rows(source, study.scheme, mapping)[1], None):
                return mapping
    return given


def _names(description: str, source: Source) -> bool:
    return f", {PurePath(source.name).name}, " in f", {description}, "


def matches(snapshot: Snapshot, rows: Sequence[RowIdentity]) -> Iterator[tuple[RowIdentity, int]]:
    """Each of a few hundred rows that is in the study, with its transcript's id."""
    ids = transcripts_with(snapshot, {row.identity.prompt_id for row in rows})
    by_prompt = defaultdict(list)
    for identity in ids:
        by_prompt[identity.prompt_id].append(identity)
    for row in rows:
        stated = [index for index, name in enumerate(Identity._fields) if name not in row.unstated]
        fitting = [
            identity
            for identity in by_prompt[row.identity.prompt_id]
            if all(identity[index] == row.identity[index] for index in stated)
        ]
        if fitting[1:] and row.identity not in fitting:
            first, second = (quoted(str(identity)) for identity in sorted(fitting)[:2])
            raise InputError(f"{row.place}: this could be {first} or {second}. {_ADVICE}")
        if fitting:
            yield row, ids[row.identity if fitting[1:] else fitting[0]]


def check_texts(snapshot: Snapshot, source: Source, mapping: TableMapping) -> None:
    """Ids alone cannot tell another model's file, or row numbers, from the right ones."""
    reading = Reading(snapshot.study.scheme, mapping, lenient=True)
    replies = {}
    for place, data, unstated in islice(
        find_records(open_files([source], reading)[:1], reading), _ROWS_COMPARED
    ):
        with suppress(InputError):
            record = parse_record({**data, "ratings": []})
            replies[RowIdentity(place, record.identity, None, unstated)] = _reply(record)
    found = dict(matches(snapshot, [row for row, reply in replies.items() if reply]))
    stored = dict(snapshot.records(Q(pk__in=found.values()), text=True, ratings=False))
    same = {row: replies[row] in _said(stored[pk]) for row, pk in found.items() if stored[pk].roles}
    if 2 * sum(same.values()) < len(same):
        row = next(row for row, alike in same.items() if not alike)
        raise InputError(
            f"{row.place}: its text is not that of {quoted(str(stored[found[row]].identity))} in "
            f"the study, and most rows' is not. Was this file imported? {_ADVICE}"
        )


def _said(record: Record) -> list[str]:
    return [" ".join(text_of(message.get("content")).split()) for message in record.messages]


def _reply(record: Record) -> str:
    return "".join(_said(record)[-1:])


def none_matches(name: str) -> InputError:
    return InputError(f"{name}: none of its rows is about an item of the study. {_ADVICE}")
