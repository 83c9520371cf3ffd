"""Figures of how often each answer occurs, by a judge's word and by people's."""

from collections.abc import Iterator

from benchmark.report.columns import UNUSABLE, Column
from benchmark.report.figure import Figure
from benchmark.stats.estimate import Estimate, undefined
from benchmark.stats.proportions import wilson
from benchmark.text import counted


def rate_figures(column: Column) -> Iterator[Figure]:
    settled = int((column.gold >= 0).sum())
    single = int(column.single.sum())
    caution = f"Gold rests on one person for {counted(single, 'item')}." * bool(single)
    for code, category in column.classes:
        for judge, answers in column.judges.items():
            valid, invalid = int((answers >= 0).sum()), int((answers == UNUSABLE).sum())
            yield column.figure(
                "judge_rate",
                wilson(int((answers == code).sum()), valid)
                if valid
                else undefined("The judge has no valid answer here."),
                valid,
                "Wilson interval; it describes the judge's answers, not the truth",
                f"Leaves out {counted(invalid, 'invalid answer')}." * bool(invalid),
                category=category,
                rater=judge,
            )
        found = int((column.gold == code).sum())
        yield column.figure("gold_positives", found, settled, "count", category=category)
        rate = undefined(f"Only {settled:,} of {counted(len(column), 'item')} have gold.")
        if settled == len(column) > 0:
            rate = Estimate(found / settled, found / settled, found / settled)
        yield column.figure(
            "rate", rate, settled, "every item has gold", caution, category=category
        )
