"""May a judge stand in for a rater, did a change help it, and where does it fail?"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from benchmark.figures.columns import Column
from benchmark.figures.figure import BOOTSTRAP, COUNT, THESE_ITEMS_ONLY, WORSE, Figure
from benchmark.figures.judges import Coverage
from benchmark.figures.sampling import strata
from benchmark.profiles import MISSING
from benchmark.stats.alt_test import LEAST_ITEMS, alt_test
from benchmark.stats.differences import holm, paired, unpaired_p
from benchmark.stats.estimate import Estimate, undefined
from benchmark.stats.numbering import Flags, numbered

MOST_JUDGES_PAIRED_OFF = 6


def alt_test_figures(column: Column, epsilon: float, note: str) -> Iterator[Figure]:
    label = column.label
    numeric = all(isinstance(value, int | float) for value in label.categories)
    worth = [float(value) if numeric else index for index, value in enumerate(label.categories)]
    scale = worth if label.type == "scale" else None
    method = f"alt-test with epsilon {epsilon:g}"
    for judge, answers in column.judges.items():
        result = alt_test(column.votes, answers, column.clusters, epsilon, scale=scale)
        winning = advantage = undefined(
            f"Nobody shares {LEAST_ITEMS} items with the judge and another person."
        )
        if result:
            caution = (
                "0.5 passes, but so does a judge that never flags a rare label: see its recall."
            )
            winning, advantage = Estimate(result.winning_rate, note=caution), result.advantage
        n = result.n if result else 0
        yield column.figure("alt_test_winning_rate", winning, n, method, note, rater=judge)
        yield column.figure(
            "alt_test_advantage", advantage, n, f"{method}; {BOOTSTRAP}", note, rater=judge
        )


def judge_pair_figures(column: Column, coverage: Coverage) -> Iterator[Figure]:
    """Each judge against those before it. An invalid answer is a wrong one."""
    judges = list(column.judges)
    pairs = list(combinations(judges, 2))
    if len(judges) > MOST_JUDGES_PAIRED_OFF:
        pairs = [
            (a, b) for a, b in pairs if a == judges[0] or judges.index(b) == judges.index(a) + 1
        ]
    for old, new in pairs:
        rows = (
            (column.gold >= 0) & (column.judges[old] != MISSING) & (column.judges[new] != MISSING)
        )
        if not rows.any():
            continue
        before, after = (1 * (column.judges[name] == column.gold)[rows] for name in (old, new))
        estimate, p = paired(after, before, column.clusters[rows])
        unequal = strata(column.chance[rows]).any() and coverage.note != THESE_ITEMS_ONLY
        notes = (
            coverage.note,
            "Not weighted by the design: it is about the rated items." * bool(unequal),
        )
        figure = partial(column.figure, rater=new, other=old)
        yield figure("fixed", (after > before).sum(), len(after), COUNT)
        yield figure("broke", (after < before).sum(), len(after), COUNT)
        yield figure(
            "accuracy_difference", estimate, len(after), "Newcombe's paired interval", *notes
        )
        yield figure("accuracy_difference_p", Estimate(p), len(after), "exact McNemar test", *notes)


def slice_figures(
    column: Column, coverage: Coverage, slices: Mapping[str, Flags]
) -> Iterator[Figure]:
    """The judge within each slice, tested against the other items, with Holm's correction.

    A flag's misses and false alarms are tested apart, since a slice with few cases can hide a
    judge that misses them all.
    """
    gold = column.gold
    tests = {"accuracy": gold >= 0}
    if column.label.type == "flag":
        tests = {"recall": gold == 1, "specificity": gold == 0}
    for judge, answers in column.judges.items():
        found: list[tuple[Figure, float, bool]] = []
        judged = (gold >= 0) & (answers != MISSING)
        parts = []
        for measure, eligible in tests.items():
            rows = np.flatnonzero(eligible & judged)
            right = 1 * (answers[rows] == gold[rows])
            parts.append((measure, rows, right, numbered(column.clusters[rows])[0]))
        for name, members in slices.items():
            table = coverage.strict_table(column, judge, np.flatnonzero(members & judged))
            for measure, rows, right, clusters in parts:
                inside = members[rows]
                if not 0 < (size := int(inside.sum())) < len(rows):
                    continue
                figure = column.figure(
                    f"slice_{measure}",
                    getattr(table, measure)(),
                    size,
                    f"invalid answers counted as wrong; {BOOTSTRAP}",
                    coverage.note,
                    rater=judge,
                    other=name,
                )
                hits = int(right @ inside)
                worse = hits / size < (right.sum() - hits) / (len(rows) - size)
                found.append((figure, unpaired_p(right, 1 * inside, clusters), worse))
        method = f"Fisher's exact test against the rest; Holm's correction over {len(found)} tests"
        for (figure, _, worse), p in zip(found, holm([p for _, p, _ in found]), strict=True):
            yield figure
            yield replace(
                figure,
                statistic=f"{figure.statistic}_p_holm",
                value=p,
                low=None,
                high=None,
                method=method,
                note=WORSE if worse and p < 0.05 else None,
            )
