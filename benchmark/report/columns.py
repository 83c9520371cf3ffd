"""A dataset's answers as arrays, one set a label, for the statistics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmark.answers import INVALID
from benchmark.dataset import Dataset
from benchmark.report.figure import Figure, Group
from benchmark.report.sampling import Flags, Sampling
from benchmark.scheme import Label
from benchmark.stats.estimate import Estimate
from benchmark.stats.resampling import Floats, Ints, encode

MISSING, UNUSABLE = -1, -2


@dataclass(frozen=True)
class Column:
    """One label over the items of one group. An answer is its index among the categories."""

    label: Label
    group: Group
    # Each person's answer on each item.
    votes: Sequence[Mapping[str, int]]
    judges: Mapping[str, Ints]
    gold: Ints
    # Whether the gold rests on one person.
    single: Flags
    # Rated outside any draw, so not known to be chosen at random.
    elsewhere: Flags
    chance: Floats
    sampled: Flags
    waiting: Flags
    clusters: Ints

    def __len__(self) -> int:
        return len(self.gold)

    def within(self, group: Group, rows: Ints) -> "Column":
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(
            self,
            group=group,
            votes=[self.votes[row] for row in rows],
            judges={name: answers[rows] for name, answers in self.judges.items()},
            **arrays,
        )

    @property
    def classes(self) -> Iterator[tuple[int, str | None]]:
        """What has a rate: a flag's "yes", or each value of a choice or scale."""
        if self.label.type == "flag":
            yield 1, None
        else:
            yield from enumerate(map(str, self.label.categories))

    def figure(
        self,
        statistic: str,
        result: Estimate | int,
        n: int,
        method: str,
        *notes: str,
        category: str | None = None,
        rater: str | None = None,
        other: str | None = None,
    ) -> Figure:
        estimate = result if isinstance(result, Estimate) else Estimate(int(result))
        return Figure(
            statistic,
            self.label.name,
            category,
            rater,
            other,
            self.group,
            estimate.value,
            estimate.low,
            estimate.high,
            int(n),
            method,
            " ".join(filter(None, [estimate.note, *notes])) or None,
        )


def clusters_of(dataset: Dataset) -> Ints:
    """Items that share a prompt, a conversation or a named cluster are not independent."""
    named = {r.identity.prompt_id: r.cluster for r in dataset.records if r.cluster}
    prompts = [item.record.identity.prompt_id for item in dataset.items]
    return encode([(named[p], "") if p in named else ("", p) for p in prompts])[0]


def column_of(dataset: Dataset, label: Label, sampling: Sampling, clusters: Ints) -> Column:
    name, items = label.name, dataset.items
    code: dict[object, int] = {value: index for index, value in enumerate(label.categories)}
    code |= {None: MISSING, INVALID: UNUSABLE}
    gold = [item.gold.get(name) for item in items]
    nothing: dict[str, None] = {}
    judges = {
        judge: np.array([code[x.judges.get(judge, nothing).get(name)] for x in items], np.int64)
        for judge in dataset.judges
    }
    return Column(
        label=label,
        group={},
        votes=[
            {person: code[said[name]] for person, said in item.people.items() if name in said}
            for item in items
        ],
        judges={judge: answers for judge, answers in judges.items() if (answers != MISSING).any()},
        gold=np.array([code[found.value] if found else MISSING for found in gold], np.int64),
        single=np.array([bool(found and found.basis == "single") for found in gold], bool),
        elsewhere=np.array([name in item.rated_elsewhere for item in items], bool)
        | (np.array([found is not None for found in gold], bool) & ~sampling.sampled),
        chance=sampling.chance,
        sampled=sampling.sampled,
        waiting=sampling.waiting,
        clusters=clusters,
    )
