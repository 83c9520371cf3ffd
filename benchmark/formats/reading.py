"""From a user's files to checked records, whatever their format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmark.answers import Codebook
from benchmark.errors import InputError, raise_any
from benchmark.formats.files import Source
from benchmark.formats.layout import lay_out
from benchmark.formats.mapping import FIELDS, TableMapping
from benchmark.formats.table_records import row_reader
from benchmark.formats.tables import Table, read_table
from benchmark.merging import collect
from benchmark.records import RECORD_KEYS, Identity, Record, parse_record
from benchmark.scheme import Scheme

NO_MAPPING = TableMapping()


@dataclass(frozen=True)
class Loaded:
    records: list[Record]
    # The identity fields that every file was silent about, having no column for them.
    unstated: frozenset[str] = frozenset()


def open_table(source: Source, scheme: Scheme, mapping: TableMapping = NO_MAPPING) -> Table:
    named = [column for _, column in mapping.columns] + [x.column for x in mapping.answers]
    return read_table(source, [*FIELDS, "id", *scheme.by_name, *filter(None, named)])


def holds_records(table: Table) -> bool:
    columns = set(table.columns)
    return table.is_json and ("ratings" in columns or "prompt_id" in columns <= RECORD_KEYS)


def load_records(
    sources: Sequence[Source],
    codebook: Codebook,
    mapping: TableMapping = NO_MAPPING,
    versions: Mapping[str, object] | None = None,
) -> Loaded:
    """Read records files and tables. Every problem in any of them is raised together."""
    unstated = set(Identity._fields)

    def parsed() -> Iterator[Record]:
        problems: list[str] = []
        for source in sources:
            try:
                yield from _records(source, codebook.scheme, mapping, unstated)
            except InputError as error:
                problems += error.problems
        raise_any(problems)

    records = collect(codebook, parsed(), mapping.repeats, versions)
    return Loaded(records, frozenset(unstated))


def _records(
    source: Source, scheme: Scheme, mapping: TableMapping, unstated: set[str]
) -> Iterator[Record]:
    table = open_table(source, scheme, mapping)
    if holds_records(table):
        if mapping.columns or mapping.answers:
            raise InputError(
                f"{source.name}: this is a records file, which names its own fields and raters. "
                "--map, --human, --judge and --gold are for tables."
            )
        unstated.clear()

        def read(row: dict[str, Any]) -> dict[str, Any]:
            return _adjusted(row, mapping) if mapping.constants or mapping.ignored else row

    else:
        layout = lay_out(table, mapping, scheme)
        unstated -= {"prompt_id", *layout.fields, *layout.constants}
        read = row_reader(table, layout, scheme, mapping.blank)  # type: ignore[assignment]
    problems = []
    for place, row in table.rows:
        try:
            yield parse_record(read(row), place)
        except InputError as error:
            problems += error.at(place)
    raise_any(problems)


def _adjusted(record: dict[str, Any], mapping: TableMapping) -> dict[str, Any]:
    fields = {name: value for name, value in mapping.constants.items() if name in FIELDS}
    meta = record.get("meta") or {}
    if isinstance(meta, dict):
        meta = meta | {k: v for k, v in mapping.constants.items() if k not in FIELDS}
        meta = {name: value for name, value in meta.items() if name not in mapping.ignored}
    return {k: v for k, v in record.items() if k not in mapping.ignored} | fields | {"meta": meta}
