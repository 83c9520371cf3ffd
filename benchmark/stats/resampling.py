"""The smoothed Bayesian bootstrap (Rubin, 1981) behind agreement and judge intervals.

Every such statistic is a function of sums over items. So items are reduced to patterns, clusters
with the same patterns are counted together, and a draw is one Dirichlet weight for each kind of
cluster. The cost then depends on the number of kinds, and hardly on the number of items.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from benchmark.stats.estimate import Estimate, undefined
from benchmark.stats.numbering import Floats, Ints, numbered

DRAWS = 2000
SEED = 1
# Past this many kinds, clusters are pooled at random into as many larger ones. Those are still
# independent, so the interval keeps its width, in bounded time and memory.
MOST_KINDS = 600


class Resample:
    """Seeded weights on the items, the same whatever their order."""

    def __init__(self, codes: Ints, clusters: Ints | None, prior: Mapping[int, float]) -> None:
        """`codes` numbers each item's pattern from 0, and `prior` adds pseudo-items of some."""
        prior_codes = np.array(sorted(prior), dtype=np.int64)
        width = int(max(codes.max(), prior_codes.max())) + 1
        random = np.random.default_rng(SEED)
        kind, held, counts = _kinds_of_cluster(codes, width, clusters, random)
        # A row for each kind of cluster and then each pseudo-item, which counts its patterns.
        rows = np.concatenate([kind, len(counts) + np.arange(len(prior))])
        columns = np.concatenate([held, prior_codes])
        self._units = sparse.csr_array(
            (np.ones(len(rows)), (rows, columns)), shape=(len(counts) + len(prior), width)
        )
        shape = np.concatenate([counts, [prior[code] for code in prior_codes]])
        self._weights = np.zeros((1 + DRAWS, len(shape)))
        self._weights[0, : len(counts)] = counts
        draws = random.standard_gamma(shape, out=self._weights[1:])
        draws *= counts.sum() / draws.sum(axis=1, keepdims=True)
        # What has not been seen may come singly, or a whole cluster at a time: half the draws each.
        sizes = np.bincount(kind)
        draws[::2, len(counts) :] *= (counts * sizes**2).sum() / (counts * sizes).sum()

    def totals(self, features: Any) -> Floats:
        """Sum features that are given per pattern. Row 0 is the data; the rest are draws."""
        per_unit = self._units @ features
        return np.asarray(
            self._weights @ (per_unit.toarray() if sparse.issparse(per_unit) else per_unit)
        )

    def quadratic(self, features: sparse.csr_array, matrix: Floats) -> Floats:
        """`t @ matrix @ t` for each row t of the totals, which may be too wide to be made."""
        per_unit = self._units @ features
        between = per_unit @ (per_unit @ matrix).T
        return np.asarray(((self._weights @ between) * self._weights).sum(axis=1))


def _kinds_of_cluster(
    pattern: Ints, width: int, clusters: Ints | None, random: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """The kind and pattern of each item in one cluster of each kind, and each kind's count."""
    cluster, count = numbered(np.arange(len(pattern)) if clusters is None else clusters)
    # A sum of random 64-bit words identifies a multiset of patterns.
    signature = np.zeros(count, dtype=np.uint64)
    np.add.at(signature, cluster, random.integers(2**64, size=width, dtype=np.uint64)[pattern])
    order = np.argsort(signature)
    ordered = signature[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    counts = np.diff(starts, append=count)
    kind = np.full(count, -1)
    if len(starts) > MOST_KINDS:
        kind[random.permutation(order)] = np.arange(count) % MOST_KINDS
        return kind[cluster], pattern, np.ones(MOST_KINDS, dtype=np.int64)
    kind[order[starts]] = np.arange(len(starts))
    shown = np.flatnonzero(kind[cluster] >= 0)
    return kind[cluster[shown]], pattern[shown], counts


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Division that gives NaN, quietly, where there is nothing to divide by."""
    out = np.full(np.broadcast(top, bottom).shape, np.nan)
    return np.asarray(np.divide(top, bottom, out=out, where=np.abs(bottom) > 1e-12))


def summarise(values: Floats, why_undefined: str) -> Estimate:
    """The value in the data, and the draws' middle 95% extended to include it."""
    value = float(values[0])
    if np.isnan(value):
        return undefined(why_undefined)
    # The same as np.quantile, which takes several times as long.
    draws = np.sort(values[~np.isnan(values)])
    low, high = np.interp(np.array([0.025, 0.975]) * (len(draws) - 1), np.arange(len(draws)), draws)
    return Estimate(value, min(float(low), value), max(float(high), value))
