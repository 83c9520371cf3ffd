"""What the design says of each item: its chance of being sampled, and whether it was."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from benchmark.dataset import Dataset
from benchmark.stats.resampling import Floats, Ints, encode

Flags = NDArray[np.bool_]

# Strata whose sampling fractions are this close count as one. Many small strata bias the result.
SAME_FRACTION = 1.05


@dataclass(frozen=True)
class Sampling:
    # The chance of being in a sample. A round's sample is the part that it has offered so far.
    chance: Floats
    sampled: Flags
    # Drawn, but not yet offered.
    waiting: Flags
    # Items that were drawn as one: a conversation's turns, or a prompt's transcripts.
    units: Ints
    # Items that are not independent: they share a prompt or a named cluster.
    clusters: Ints


def sampling_of(dataset: Dataset) -> Sampling:
    position = {record.identity: index for index, record in enumerate(dataset.records)}
    missed = np.ones(len(position))
    sampled, drawn = np.zeros((2, len(position)), dtype=bool)
    for design in dataset.audits:
        population = [position[identity] for identity in (*design.drawn, *design.undrawn)]
        groups = [dataset.records[index].value_of(design.per) for index in population]
        sizes, taken = Counter(groups), Counter(groups[: design.offered])
        missed[population] *= [1 - taken[group] / sizes[group] for group in groups]
        sampled[population[: design.offered]] = True
        drawn[population[: len(design.drawn)]] = True
    if (seal := dataset.analysis.seal) and seal.withheld:
        # The split is itself by lot, so what is left of a random sample is a smaller one.
        kept = np.array([not seal.holds(record) for record in dataset.records], dtype=bool)
        missed, sampled, drawn = 1 - (1 - missed) * kept.mean(), sampled & kept, drawn & kept
    record = np.array([position[item.record.identity] for item in dataset.items], dtype=np.int64)
    prompts = [item.record.identity.prompt_id for item in dataset.items]
    named = {r.identity.prompt_id: r.cluster for r in dataset.records if r.cluster}
    by_prompt = any(design.same_prompts for design in dataset.audits)
    return Sampling(
        chance=(1 - missed)[record],
        sampled=sampled[record],
        waiting=(drawn & ~sampled)[record],
        units=encode(prompts)[0] if by_prompt else record,
        clusters=encode([(named[p], "") if p in named else ("", p) for p in prompts])[0],
    )


def with_rated_elsewhere(
    sampling: Sampling, rated: Flags, groups: Sequence[str] | None
) -> Sampling:
    """Add the items rated outside any draw.

    With `groups`, they are a random sample of each. Without, nothing is known of how they were
    picked, so they stand for themselves alone, as a census.
    """
    sampled, waiting = sampling.sampled | rated, sampling.waiting & ~rated
    if groups is None or not rated.any():
        chance = np.where(rated, 1.0, sampling.chance)
        return replace(sampling, chance=chance, sampled=sampled, waiting=waiting)
    group = encode(groups)[0]
    share = (np.bincount(group, rated) / np.bincount(group))[group]
    whole_clusters = not np.isin(sampling.clusters[~rated], sampling.clusters[rated]).any()
    return Sampling(
        1 - (1 - sampling.chance) * (1 - share),
        sampled,
        waiting,
        sampling.clusters if whole_clusters else sampling.units,
        sampling.clusters,
    )


def strata(chance: Floats) -> Ints:
    """Number the items' strata, by their chance of being sampled."""
    distinct, index = np.unique(chance, return_inverse=True)
    starts, first = [], -1.0
    for value in distinct:
        # What is known for certain stays apart from what is nearly so.
        starts.append(value > first * SAME_FRACTION or value == 1)
        first = value if starts[-1] else first
    return np.cumsum(starts, dtype=np.int64)[index] - 1
