"""Numbering distinct values in their sorted order, which does not depend on that of the items."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Pattern = TypeVar("Pattern", bound=Hashable)


def numbered(values: Ints) -> tuple[Ints, int]:
    """Each value's rank among the distinct ones, and how many those are. None is negative."""
    if (span := int(values.max(initial=0)) + 1) < 16 * len(values):
        present = np.zeros(span, dtype=bool)
        present[values] = True
        if len(distinct := np.flatnonzero(present)) == span:
            return values.astype(np.int64, copy=False), span
        rank = np.empty(span, np.int64)
        rank[distinct] = np.arange(len(distinct))
        return rank.take(values), len(distinct)
    distinct, rank = np.unique(values, return_inverse=True)
    return rank, len(distinct)


def distinct_rows(table: NDArray[Any]) -> tuple[Ints, Ints]:
    """Each row's rank among the distinct rows, and those. No value is negative."""
    key, span = np.zeros(len(table), np.int64), 1
    for column in table.T:
        base = int(column.max(initial=0)) + 1
        if span * base >= 2**62:
            key, span = numbered(key)
        key, span = key * base + column, span * base
    rank, count = numbered(key)
    example = np.empty(count, np.int64)
    example[rank] = np.arange(len(rank))
    return rank, table[example]


def encode(patterns: Sequence[Pattern]) -> tuple[Ints, list[Pattern]]:
    """Number sortable patterns. The numbers do not depend on the order of the items."""
    distinct: list[Any] = list(set(patterns))
    distinct.sort()
    code = {pattern: index for index, pattern in enumerate(distinct)}
    return np.fromiter(map(code.__getitem__, patterns), np.int64, len(patterns)), distinct
