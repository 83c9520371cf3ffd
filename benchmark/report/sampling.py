"""What the rounds' designs say of each item: its chance of being sampled, and its luck."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmark.dataset import Dataset
from benchmark.stats.resampling import Floats, Ints

Flags = NDArray[np.bool_]

# Strata whose sampling fractions are this close count as one. Many small strata bias the result.
SAME_FRACTION = 1.05


@dataclass(frozen=True)
class Sampling:
    # The chance of being in some round's sample, which so far is the part that has been offered.
    chance: Floats
    sampled: Flags
    # Drawn, but not yet offered.
    waiting: Flags


def sampling_of(dataset: Dataset) -> Sampling:
    position = {record.identity: index for index, record in enumerate(dataset.records)}
    missed = np.ones(len(position))
    sampled, drawn = np.zeros((2, len(position)), dtype=bool)
    for design in dataset.rounds:
        population = [position[identity] for identity in (*design.drawn, *design.undrawn)]
        groups = [dataset.records[index].value_of(design.per) for index in population]
        sizes, taken = Counter(groups), Counter(groups[: design.offered])
        missed[population] *= [1 - taken[group] / sizes[group] for group in groups]
        sampled[population[: design.offered]] = True
        drawn[population[: len(design.drawn)]] = True
    record = [position[item.record.identity] for item in dataset.items]
    return Sampling((1 - missed)[record], sampled[record], (drawn & ~sampled)[record])


def strata(chance: Floats) -> Ints:
    """Number the items' strata, by their chance of being sampled."""
    distinct, index = np.unique(chance, return_inverse=True)
    numbers, first = [], -1.0
    for value in distinct:
        # What is known for certain stays apart from what is nearly so.
        new = value > first * SAME_FRACTION or value == 1
        first = value if new else first
        numbers.append(new)
    return np.cumsum(numbers, dtype=np.int64)[index] - 1
