"""Figures of agreement among people."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmark.figures.columns import Column
from benchmark.figures.figure import UNRELIABLE, Figure
from benchmark.stats.agreement import Agreement, masi_alpha
from benchmark.stats.confusion import Confusion
from benchmark.stats.estimate import Estimate
from benchmark.text import counted

BOOTSTRAP = "smoothed Bayesian bootstrap over prompts"
COUNT = "count"
MOST_PAIRS = 66
FEW_POSITIVES = 10


def people_figures(column: Column, people: Sequence[str]) -> Iterator[Figure]:
    label = column.label
    votes = [list(item.values()) for item in column.votes]
    agreement = Agreement(votes, len(label.categories), column.clusters)
    alpha = agreement.alpha("ordinal" if label.type == "scale" else "nominal")
    level = "ordinal" if label.type == "scale" else "nominal"
    raw = agreement.percent_agreement()
    for statistic, estimate, name, note in (
        ("alpha", alpha, f"Krippendorff's alpha, {level}", _rarity(votes, alpha, raw)),
        ("percent_agreement", raw, "share of agreeing pairs", ""),
        ("ac1", agreement.ac1(), "Gwet's AC1", ""),
        ("fleiss_kappa", agreement.fleiss_kappa(), "Fleiss' kappa", ""),
    ):
        yield column.figure(statistic, estimate, agreement.n, f"{name}; {BOOTSTRAP}", note)
    rated = sum(map(bool, votes))
    split = sum(len(set(item)) > 1 for item in votes)
    yield column.figure("disagreements", split, agreement.n, "count of items")
    for code, category in column.classes:
        found = sum(code in item for item in votes)
        method = "count of items on which any one person says so"
        yield column.figure("positives", found, rated, method, category=category)
        if category is not None:
            binary = Agreement([[v == code for v in item] for item in votes], 2, column.clusters)
            method = f"Krippendorff's alpha, this value against the rest; {BOOTSTRAP}"
            yield column.figure(
                "category_alpha", binary.alpha(), binary.n, method, category=category
            )
    yield from _pair_figures(column, people)


def _rarity(votes: Sequence[Sequence[int]], alpha: Estimate, raw: Estimate) -> str:
    """Why alpha can be near 0 where people almost always agree."""
    if alpha.value is None or raw.value is None:
        return ""
    tally = np.bincount([vote for item in votes if len(item) > 1 for vote in item])
    rare, total = int(tally.sum() - tally.max()), int(tally.sum())
    if alpha.value < 0.4 and raw.value >= 0.85:
        return (
            f"People agree {raw.value:.0%} of the time, but only {rare:,} of {total:,} ratings "
            "differ from the commonest answer. Alpha discounts the agreement that so lopsided a "
            "label gets by chance: it is low because the rare answers do not coincide. "
            f"{UNRELIABLE}"
        )
    if rare < FEW_POSITIVES:
        return f"Alpha rests on just {counted(rare, 'rating')} of the rarer answers."
    return ""


def shared_items(column: Column, people: Sequence[str]) -> dict[tuple[str, str], list[int]]:
    """The items that each pair of people both rated. A crowd is cut to its busiest pairs."""
    rank = {person: index for index, person in enumerate(people)}
    shared = defaultdict(list)
    for row, item in enumerate(column.votes):
        for pair in combinations(sorted(rank[person] for person in item), 2):
            shared[pair].append(row)
    busiest = sorted(shared, key=lambda pair: (-len(shared[pair]), pair))[:MOST_PAIRS]
    return {(people[a], people[b]): shared[a, b] for a, b in sorted(busiest)}


def _pair_figures(column: Column, people: Sequence[str]) -> Iterator[Figure]:
    pairs = shared_items(column, people)
    note = f"Only the {MOST_PAIRS} busiest pairs are listed." * (len(pairs) == MOST_PAIRS)
    for (first, second), rows in pairs.items():
        table = Confusion(
            np.array([column.votes[row][first] for row in rows]),
            np.array([column.votes[row][second] for row in rows]),
            len(column.label.categories),
            column.clusters[rows],
        )
        method = f"Cohen's kappa; {BOOTSTRAP}"
        yield column.figure(
            "cohen_kappa", table.kappa(), table.n, method, note, rater=first, other=second
        )


def masi_figure(name: str, flags: Sequence[Column]) -> Figure:
    """Alpha for a multi-label question, from the ratings that answer all of its flags."""
    votes = [
        [
            frozenset(index for index, said in enumerate(item) if said[person])
            for person in item[0]
            if all(person in said for said in item)
        ]
        for item in zip(*(flag.votes for flag in flags), strict=True)
    ]
    figure = flags[0].figure(
        "alpha_masi",
        masi_alpha(votes, len(flags), flags[0].clusters),
        sum(len(item) > 1 for item in votes),
        f"Krippendorff's alpha, MASI distance; {BOOTSTRAP}",
    )
    return replace(figure, label=name)
