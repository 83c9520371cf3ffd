"""The report's opening: what the figures say, in plain words."""

from dataclasses import dataclass, field

from benchmark.dataset import ILLUSTRATION, Dataset
from benchmark.report.figure import GOLD, THESE_ITEMS_ONLY, Figure, Figures
from benchmark.report.wording import classes, group_name, interval, point, with_interval
from benchmark.text import counted, listed

# Krippendorff's own threshold for drawing even tentative conclusions.
LOW_ALPHA = 0.667


class Strong(str):
    """Words that a medium should stress."""


Sentence = list[str]


@dataclass(frozen=True)
class Subject:
    """A flag, or one value of a choice or scale."""

    label: str
    category: str | None
    name: str


@dataclass(frozen=True)
class Findings:
    question: str
    basis: str
    lead: Sentence
    subject: Subject | None = None
    cautions: list[str] = field(default_factory=list)


def subjects(dataset: Dataset) -> list[Subject]:
    return [
        Subject(label.name, category, name)
        for label in dataset.scheme.measured
        for category, name in classes(label)
    ]


def findings_of(
    dataset: Dataset, figures: Figures, judge: str = "", subject: Subject | None = None
) -> Findings:
    """The findings on one judge (by default the first) and one subject (the scheme's first)."""
    judge = judge or next(iter(dataset.judges), "")
    subject = subject or next(
        (s for s in subjects(dataset) if _has_answers(figures, judge, s)), None
    )
    cautions = [ILLUSTRATION] if dataset.illustration else []
    if dataset.simulated and not dataset.illustration:
        cautions.append(
            f"These figures include {counted(len(dataset.simulated), 'simulated rater')}."
        )
    cautions += _weak_spots(dataset, figures, judge)
    return Findings(
        question=f"Can we trust {judge}?" if judge else "What did people find?",
        basis=_basis(dataset),
        lead=_lead(figures, judge, subject) if subject else ["Nothing has been rated yet."],
        subject=subject,
        cautions=cautions,
    )


def _has_answers(figures: Figures, judge: str, subject: Subject) -> bool:
    rows = (
        figures.get("judge_rate", subject.label, subject.category, rater=judge),
        figures.get("gold_positives", subject.label, subject.category),
        figures.get("positives", subject.label, subject.category),
    )
    return any(row and row.n for row in rows)


def _basis(dataset: Dataset) -> str:
    items = dataset.items
    rated, settled = sum(bool(x.people) for x in items), sum(bool(x.gold) for x in items)
    people = {person for item in items for person in item.people}
    who = counted(len(people), "person", "people")
    if people and people <= set(dataset.simulated):
        who = counted(len(people), "simulated rater")
    share = "all" if rated == len(items) else f"{rated:,} of"
    text = f"{who} rated {share} {counted(len(items), 'item')}"
    if not rated:
        text = f"No person's ratings are here for the {counted(len(items), 'item')}"
    return f"{text}, and {settled:,} have gold. Ranges are 95% intervals."


def _lead(figures: Figures, judge: str, subject: Subject) -> Sentence:
    name = (
        subject.name[:1].lower() + subject.name[1:] if subject.name[1:2].islower() else subject.name
    )
    pairs = [
        (rate, figures.get("judge_rate", subject.label, subject.category, rater=judge, group=group))
        for group in figures.groups
        if (rate := figures.get("rate", subject.label, subject.category, group=group))
    ]
    known = [(r, j) for r, j in pairs if j and r.value is not None and j.value is not None]
    if known:
        return _comparison(
            name, [pair for pair in known if pair[0].group] or known, figures, subject
        )
    rate, judged = pairs[0] if pairs else (None, None)
    if rate and rate.value is not None:
        return [f"People find {name} in ", Strong(point(rate)), f" of the items{_range(rate)}."]
    said = (
        f"The judge finds {name} in {point(judged)} of the items. " if judged and judged.n else ""
    )
    accuracy = figures.get("accuracy", subject.label, rater=judge, other=GOLD)
    if accuracy and accuracy.value is not None:
        return [
            f"{said}It matches gold on ",
            Strong(point(accuracy)),
            f"{_range(accuracy)} of the {counted(accuracy.n, 'item')} checked. ",
            f"There is no people's rate. {rate.note}" if rate and rate.note else "",
        ]
    if rate and rate.n:
        return [Strong(f"There is no people's rate of {name}. "), rate.note or ""]
    return [said, Strong("People have not settled any item yet"), ", so the true rate is unknown."]


def _comparison(
    name: str, pairs: list[tuple[Figure, Figure]], figures: Figures, subject: Subject
) -> Sentence:
    def gap(pair: tuple[Figure, Figure]) -> float:
        return (pair[1].value or 0) - (pair[0].value or 0)

    def direction(pair: tuple[Figure, Figure]) -> int:
        """Which way the judge is off. A gap within people's own range, or a point, is none."""
        rate, said = pair[0], pair[1].value or 0
        outside = not (rate.low or 0) <= said <= (rate.high or 0)
        return (1 if gap(pair) > 0 else -1) if outside and abs(gap(pair)) >= 0.01 else 0

    worst = max(pairs, key=lambda pair: (abs(direction(pair)), abs(gap(pair))))
    rate, judged = worst
    scope = ""
    if len(pairs) > 1:
        alike = [pair for pair in pairs if direction(pair) == direction(worst)]
        scope = (
            f" in {'all' if len(alike) == len(pairs) else f'{len(alike)} of'} {len(pairs)} groups"
        )
    verdict: Sentence = ["The judge's rate of ", Strong(f"{name} agrees with people's")]
    if direction(worst):
        verb = "overstates" if direction(worst) > 0 else "understates"
        verdict = ["The judge ", Strong(f"{verb} {name}")]
    elif interval(rate):
        verdict = ["The judge's rate of ", Strong(f"{name} is within the range that people find")]
    says = f"For {group_name(rate.group)} it" if rate.group else "It"
    sentence = [*verdict, f"{scope}. {says} says {point(judged)}; people say "]
    sentence += [Strong(point(rate)), f"{_range(rate)}."]
    about = {"rater": judged.rater, "other": GOLD}
    misses, alarms = (
        figures.get(statistic, subject.label, subject.category, group=rate.group, **about)
        for statistic in ("false_negatives", "false_positives")
    )
    if not direction(worst) and misses and alarms and misses.value and alarms.value:
        sentence.append(
            f" Its errors partly cancel: {counted(int(misses.value), 'miss', 'misses')} "
            f"and {counted(int(alarms.value), 'false alarm')}."
        )
    return sentence


def _range(figure: Figure) -> str:
    return f" ({span})" if (span := interval(figure)) else ""


def _weak_spots(dataset: Dataset, figures: Figures, judge: str) -> list[str]:
    cautions = []
    if any(row.note and THESE_ITEMS_ONLY in row.note for row in figures if not row.group):
        cautions.append(f"{THESE_ITEMS_ONLY} The judge's figures are no verdict on it.")
    else:
        for subject in subjects(dataset):
            for statistic, fault in (
                ("recall", "misses most cases of {}: it finds {}"),
                ("precision", "is mostly wrong when it says {}: it is right in {}"),
            ):
                row = figures.get(
                    statistic, subject.label, subject.category, rater=judge, other=GOLD
                )
                if row and row.high is not None and row.high < 0.5:
                    cautions.append(
                        f"The judge {fault.format(f'“{subject.name}”', with_interval(row))}. "
                        "Do not report its rate for that label."
                    )
    doubtful = [
        f"“{label.heading}”"
        for label in dataset.scheme.measured
        if (alpha := figures.get("alpha", label.name))
        and alpha.value is not None
        and alpha.value < LOW_ALPHA
    ]
    if doubtful:
        cautions.append(
            f"People's own agreement is low (alpha under {LOW_ALPHA}) on {listed(doubtful)}, "
            "so gold is less certain there."
        )
    return cautions
