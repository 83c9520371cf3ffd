"""The whole table of figures for a dataset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmark.dataset import Dataset, check_field
from benchmark.errors import InputError, quoted
from benchmark.report.columns import Column, clusters_of, column_of
from benchmark.report.figure import SIMULATED, Figure, Figures, Group
from benchmark.report.judges import judge_figures
from benchmark.report.people import masi_figure, people_figures
from benchmark.report.pooled import pooled_figures
from benchmark.report.rates import rate_figures
from benchmark.report.sampling import sampling_of
from benchmark.stats.resampling import Ints

MOST_GROUPS = 1000
_OF_THE_JUDGE_ALONE = ("judge_rate", "invalid", "missing")


@dataclass(frozen=True)
class Options:
    by: Sequence[str] = ()
    judge: str = ""


def compute(dataset: Dataset, options: Options | None = None) -> Figures:
    options = options or Options()
    if options.judge and options.judge not in dataset.judges:
        judges = ", ".join(dataset.judges) or "none"
        raise InputError(f"There is no judge {quoted(options.judge)}. The judges are: {judges}.")
    groups = _groups(dataset, list(dict.fromkeys(options.by)))
    sampling, clusters = sampling_of(dataset), clusters_of(dataset)
    whole = [column_of(dataset, label, sampling, clusters) for label in dataset.scheme.measured]
    if options.judge:
        whole = [
            replace(c, judges={k: v for k, v in c.judges.items() if k == options.judge})
            for c in whole
        ]
    rows = list(_figures(dataset, whole))
    for group, members in groups:
        rows += _figures(dataset, [column.within(group, members) for column in whole])
    return Figures(map(_marked, rows) if dataset.simulated else rows)


def _groups(dataset: Dataset, by: Sequence[str]) -> list[tuple[Group, Ints]]:
    """The groups of each field by itself, then of all the fields crossed."""
    groups = []
    for name in by:
        check_field(dataset.fields, name)
    for names in [[name] for name in by] + [list(by)] * (len(by) > 1):
        members = defaultdict(list)
        for row, item in enumerate(dataset.items):
            members[tuple(item.record.value_of(name) for name in names)].append(row)
        if len(members) > MOST_GROUPS:
            raise InputError(
                f"Grouping by {' and '.join(names)} makes {len(members):,} groups; "
                f"the most is {MOST_GROUPS:,}."
            )
        for values in sorted(members):
            groups.append((dict(zip(names, values, strict=True)), np.array(members[values])))
    return list(groups)


def _figures(dataset: Dataset, columns: Sequence[Column]) -> Iterator[Figure]:
    limit = ", or whose ".join(dict.fromkeys(x.limit for x in dataset.rounds if x.limit))
    for column in columns:
        yield from people_figures(column, dataset.people)
        yield from judge_figures(column, dataset.people, limit)
        yield from rate_figures(column)
    by_name = {column.label.name: column for column in columns}
    for name, labels in dataset.scheme.groups.items():
        flags = [by_name[label.name] for label in labels]
        yield masi_figure(name, flags)
        yield from pooled_figures(name, flags, dataset.people)


def _marked(figure: Figure) -> Figure:
    if figure.statistic in _OF_THE_JUDGE_ALONE:
        return figure
    return replace(figure, note=f"{figure.note or ''} {SIMULATED}".strip())
