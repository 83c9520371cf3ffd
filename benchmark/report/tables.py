"""The report's tables: figures arranged in rows and columns, for any medium to draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from benchmark.dataset import Dataset
from benchmark.report.figure import GOLD, JUDGED_AS, SIMULATED, Figure, Figures, Group
from benchmark.report.wording import classes, group_name
from benchmark.scheme import Label


@dataclass(frozen=True)
class Size:
    """A cell that shows how many items a figure rests on."""

    figure: Figure


Cell = str | Figure | Size | None


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    about: str
    headings: Sequence[str]
    # A row starts with its name. With groups, a second cell names the group.
    rows: list[list[Cell]] = field(default_factory=list)
    # For those who must report it, and so folded away on the page.
    detail: bool = False

    @property
    def notes(self) -> list[str]:
        """Each distinct caution on a figure in the table. A cell is marked with its number."""
        cells = (cell for row in self.rows for cell in row if isinstance(cell, Figure))
        return list(dict.fromkeys(filter(None, map(caution, cells))))


def caution(figure: Figure) -> str:
    # Simulated raters are announced once, at the top, and not again on every cell.
    return (figure.note or "").removesuffix(SIMULATED).strip()


class Tables:
    def __init__(self, dataset: Dataset, figures: Figures, focus: str | None = None) -> None:
        """With a label as the `focus`, only that one is broken down by group."""
        self.focus = focus
        self.dataset, self.figures = dataset, figures
        self.labels = dataset.scheme.measured
        self.groups = figures.groups
        self.judges = [j for j in dataset.judges if any(row.rater == j for row in figures)]

    def __iter__(self) -> Iterator[Table]:
        tables = [self.rates()]
        for judge in self.judges:
            tables += [self.errors(judge), self.judge(judge)]
            tables += [self.confusion(judge, label) for label in self.labels]
        tables += [self.agreement(), self.multilabel(), self.pairs()]
        return (table for table in tables if table.rows)

    def _table(
        self, key: str, title: str, about: str, *headings: str, detail: bool = False
    ) -> Table:
        first = ["Label", "Group"] if len(self.groups) > 1 else ["Label"]
        return Table(key, title, about, [*first, *headings], detail=detail)

    def _add(self, table: Table, name: str, group: Group, *cells: Cell) -> None:
        """Add a row, unless there is nothing behind any of its figures."""
        if any(isinstance(cell, Figure) and cell.n for cell in cells):
            table.rows.append([name, *[group_name(group)] * (len(self.groups) > 1), *cells])

    def _groups(self, label: Label) -> list[Group]:
        return self.groups if self.focus in (None, label.name) else self.groups[:1]

    def _classes(self) -> Iterator[tuple[Label, str | None, str, Group]]:
        for label in self.labels:
            for category, name in classes(label):
                for group in self._groups(label):
                    yield label, category, name, group

    def rates(self) -> Table:
        table = self._table(
            "rates",
            "Rates",
            "How often each answer occurs. A judge's range describes its answers, not the truth.",
            "People's rate",
            "Gold says so",
            *(f"Judge {judge}" for judge in self.judges),
        )
        for label, category, name, group in self._classes():
            get = partial(self.figures.get, label=label.name, category=category, group=group)
            judged = [get("judge_rate", rater=judge) for judge in self.judges]
            found = get("gold_positives")
            unasked = label.ask == "judges" and not (found and found.n)
            people = [None, None] if unasked else [get("rate"), found]
            self._add(table, name, group, *people, *judged)
        return table

    def errors(self, judge: str) -> Table:
        table = self._table(
            "errors",
            f"Where {judge} goes wrong",
            "People's agreement is the ceiling: no judge can be shown to do better than gold.",
            "People agree (α)",
            "Judge finds (recall)",
            "Judge is right (precision)",
            "Specificity",
            "F1",
            "Misses",
            "False alarms",
        )
        for label, category, name, group in self._classes():
            get = partial(self.figures.get, label=label.name, category=category, group=group)
            of_judge = partial(get, rater=judge, other=GOLD)
            if (f1 := of_judge("f1")) and f1.n:
                alpha = get("alpha" if category is None else "category_alpha")
                names = ("recall", "precision", "specificity", "f1")
                errors = of_judge("false_negatives"), of_judge("false_positives")
                self._add(table, name, group, alpha, *map(of_judge, names), *errors)
        return table

    def judge(self, judge: str) -> Table:
        scales = any(label.type == "scale" and label.asked_of_people for label in self.labels)
        table = self._table(
            "judge",
            f"{judge} against gold",
            "Strict kappa counts the judge's invalid and missing answers as wrong.",
            "Items",
            "Accuracy",
            "Kappa",
            *["Weighted kappa"] * scales,
            "Strict kappa",
            "Invalid",
            "Missing",
        )
        names = ["cohen_kappa", *["cohen_kappa_weighted"] * scales, "cohen_kappa_strict"]
        for label in self.labels:
            for group in self._groups(label):
                get = partial(self.figures.get, label=label.name, rater=judge, group=group)
                accuracy, invalid = get("accuracy", other=GOLD), get("invalid")
                if accuracy and invalid and (accuracy.n or invalid.value):
                    kappas = [get(name, other=GOLD) for name in names]
                    cells = [Size(accuracy), accuracy, *kappas, invalid, get("missing")]
                    self._add(table, label.heading, group, *cells)
        return table

    def confusion(self, judge: str, label: Label) -> Table:
        grouped = len(self.groups) > 1
        values = [label.show(value) for value in label.categories]
        table = Table(
            "confusion",
            f"{label.heading}: gold against {judge}",
            "Rows are gold, and columns are the judge's answers.",
            ["Gold", *["Group"] * grouped, *values],
            detail=self.focus != label.name if self.focus else label.type == "flag",
        )
        cells: list[tuple[str | None, list[str]]] = [
            (None, ["true_negatives", "false_positives"]),
            (None, ["false_negatives", "true_positives"]),
        ]
        if label.type != "flag":
            columns = [f"{JUDGED_AS}{value}" for value in label.categories]
            cells = [(str(value), columns) for value in label.categories]
        for group in self._groups(label):
            get = partial(self.figures.get, label=label.name, rater=judge, other=GOLD, group=group)
            for name, (category, row) in zip(values, cells, strict=True):
                self._add(table, name, group, *(get(x, category=category) for x in row))
        return table

    def agreement(self) -> Table:
        table = self._table(
            "agreement",
            "Agreement among people",
            "Alpha is 1 when people always agree, and 0 when they agree no more than by chance.",
            "Rated twice",
            "Alpha",
            "Raw agreement",
            "AC1",
            "Fleiss' kappa",
            "Anyone said yes",
            "Disagreements",
        )
        for label in self.labels:
            for group in self._groups(label):
                get = partial(self.figures.get, label=label.name, group=group)
                if alpha := get("alpha"):
                    names = ("percent_agreement", "ac1", "fleiss_kappa", "positives")
                    cells = [Size(alpha), alpha, *map(get, names), get("disagreements")]
                    self._add(table, label.heading, group, *cells)
        return table

    def multilabel(self) -> Table:
        table = self._table(
            "multilabel",
            "Agreement on whole questions",
            "Alpha with the MASI distance gives part credit where two people's ticks overlap.",
            "Rated twice",
            "Alpha (MASI)",
        )
        for name in self.dataset.scheme.groups:
            for group in self.groups:
                if alpha := self.figures.get("alpha_masi", name, group=group):
                    self._add(table, name, group, Size(alpha), alpha)
        return table

    def pairs(self) -> Table:
        table = self._table(
            "pairs",
            "Rater against rater",
            "Cohen's kappa for each pair, on the items that both rated.",
            "Pair",
            "Items",
            "Kappa",
            detail=True,
        )
        kinds = {"cohen_kappa": "", "cohen_kappa_mean": ", mean", "cohen_kappa_pooled": ", pooled"}
        headings = {label.name: label.heading for label in self.labels}
        for row in self.figures:
            if (
                row.statistic in kinds
                and (row.other != GOLD or kinds[row.statistic])
                and (not row.group or self.focus in (None, row.label))
            ):
                name = headings.get(row.label or "", row.label or "") + kinds[row.statistic]
                pair = " and ".join(
                    self.dataset.shown_name(x or "") for x in (row.rater, row.other)
                )
                self._add(table, name, row.group, pair, f"{row.n:,}", row)
        return table
