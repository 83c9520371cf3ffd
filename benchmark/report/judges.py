"""Figures of a judge against gold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmark.report.columns import MISSING, UNUSABLE, Column
from benchmark.report.figure import GOLD, JUDGED_AS, THESE_ITEMS_ONLY, Figure
from benchmark.report.people import BOOTSTRAP, COUNT
from benchmark.report.sampling import Flags, strata
from benchmark.stats.confusion import Confusion, Weights
from benchmark.stats.resampling import Floats, Ints
from benchmark.text import as_text, counted

MOST_PEOPLE = 12


@dataclass(frozen=True)
class Coverage:
    """How the items with gold stand for a group's items."""

    stratum: Ints
    weight: Floats | None
    note: str


def coverage_of(column: Column, limit: str) -> Coverage:
    has_gold = column.gold >= 0
    stratum = strata(np.where(column.elsewhere, 1.0, column.chance))
    if has_gold.all() or not has_gold.any():
        return Coverage(stratum, None, "")
    sampled = column.sampled | column.elsewhere
    if not (has_gold & ~column.elsewhere & column.sampled).any() and not sampled.all():
        return Coverage(stratum, None, THESE_ITEMS_ONLY)
    sizes = np.bincount(stratum)
    settled = np.bincount(stratum, has_gold)
    notes = []
    if unsettled := int(((sampled | column.waiting) & ~has_gold).sum()):
        notes.append(f"Interim: {counted(unsettled, 'sampled item')} still without gold.")
    if outside := int(sizes[settled == 0].sum()):
        reason = f" The rounds are limited to items whose {limit}." if limit else ""
        notes.append(f"No sample covers {outside:,} of the {len(column):,} items.{reason}")
    weight = sizes / np.maximum(settled, 1) if (settled > 0).sum() > 1 else None
    return Coverage(stratum, weight, " ".join(notes))


def judge_figures(column: Column, people: Sequence[str], limit: str) -> Iterator[Figure]:
    coverage = coverage_of(column, limit)
    for judge, answers in column.judges.items():
        rated = int((answers != MISSING).sum())
        yield column.figure("invalid", (answers == UNUSABLE).sum(), rated, COUNT, rater=judge)
        yield column.figure("missing", len(column) - rated, len(column), COUNT, rater=judge)
        yield from _against_gold(column, judge, coverage)
        yield from _against_people(column, judge, people)


def _against_gold(column: Column, judge: str, coverage: Coverage) -> Iterator[Figure]:
    gold, answers, k = column.gold, column.judges[judge], len(column.label.categories)
    has_gold = gold >= 0
    both = has_gold & (answers >= 0)

    def table(truth: Ints, said: Ints, size: int, rows: Flags = both) -> Confusion:
        weights = (
            None if coverage.weight is None else Weights(coverage.stratum[rows], coverage.weight)
        )
        return Confusion(truth[rows], said[rows], size, column.clusters[rows], weights)

    figure = partial(column.figure, rater=judge, other=GOLD)
    how = BOOTSTRAP if coverage.weight is None else f"weighted by the design; {BOOTSTRAP}"
    left_out = int((has_gold & ~both).sum())
    notes = (
        coverage.note,
        f"Leaves out {counted(left_out, 'item')} with no valid answer from the judge."
        * bool(left_out),
    )
    whole = table(gold, answers, k)
    yield figure("accuracy", whole.accuracy(), whole.n, f"share correct; {how}", *notes)
    yield figure("cohen_kappa", whole.kappa(), whole.n, f"Cohen's kappa; {how}", *notes)
    if column.label.type == "scale":
        method = f"Cohen's kappa, quadratic weights; {how}"
        yield figure("cohen_kappa_weighted", whole.kappa(quadratic=True), whole.n, method, *notes)
    strict = whole
    if left_out:
        # With two values there is one wrong answer. With more, it is a value that gold never has.
        wrong, size = (1 - gold, 2) if k == 2 else (k, k + 1)
        strict = table(gold, np.where(both, answers, wrong), size, has_gold)
    method = f"Cohen's kappa, invalid and missing answers counted as wrong; {how}"
    yield figure("cohen_kappa_strict", strict.kappa(), strict.n, method, coverage.note)

    for code, category in column.classes:
        two = whole if category is None else table(1 * (gold == code), 1 * (answers == code), 2)
        (tn, fp), (fn, tp) = two.counts
        for statistic, estimate, n, formula in (
            ("precision", two.precision(), tp + fp, "TP / (TP + FP)"),
            ("recall", two.recall(), tp + fn, "TP / (TP + FN)"),
            ("specificity", two.specificity(), tn + fp, "TN / (TN + FP)"),
            ("f1", two.f1(), two.n, "2 TP / (2 TP + FP + FN)"),
        ):
            yield figure(statistic, estimate, n, f"{formula}; {how}", *notes, category=category)
        for statistic, count in (
            ("true_positives", tp),
            ("false_positives", fp),
            ("false_negatives", fn),
            ("true_negatives", tn),
        ):
            yield figure(statistic, count, two.n, COUNT, category=category)
        if category is not None:
            for value, count in zip(column.label.categories, whole.counts[code], strict=True):
                yield figure(JUDGED_AS + as_text(value), count, whole.n, COUNT, category=category)


def busiest_people(column: Column, people: Sequence[str]) -> list[str]:
    rated = Counter(person for item in column.votes for person in item)
    return sorted((p for p in people if rated[p]), key=lambda p: -rated[p])[:MOST_PEOPLE]


def _against_people(column: Column, judge: str, people: Sequence[str]) -> Iterator[Figure]:
    answers = column.judges[judge]
    for person in busiest_people(column, people):
        said = np.array([item.get(person, MISSING) for item in column.votes])
        if (both := (said >= 0) & (answers >= 0)).any():
            size = len(column.label.categories)
            table = Confusion(said[both], answers[both], size, column.clusters[both])
            method = f"Cohen's kappa; {BOOTSTRAP}"
            yield column.figure(
                "cohen_kappa", table.kappa(), table.n, method, rater=judge, other=person
            )
