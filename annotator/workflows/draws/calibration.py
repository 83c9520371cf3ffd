"""Calibration: everyone rates the same few items, and then compares and discusses the answers."""

from typing import Any

from django.db.models import Q, QuerySet

from annotator.models import Assignment, Comment, Entry, Rater, Round, Study
from annotator.workflows.desk import standing
from annotator.workflows.draws.drawing import MOST_RATERS, Pick, draw_round
from annotator.workflows.draws.rounds import rounds_of
from benchmark.errors import InputError
from benchmark.records import Record
from benchmark.text import printable

MOST_ITEMS = 200
SOURCES = {
    "undrawn": "Items that no round has drawn",
    "training": "Training items that you wrote or imported",
    "any": "Any items, even if a round has drawn them",
}


def draw_calibration(
    study: Study, size: int | None, source: str = "undrawn", **design: Any
) -> Round:
    """Its items leave the results. As they are drawn by lot, what is left is as good a sample."""
    if size is None or size > MOST_ITEMS:
        raise InputError(f"A calibration needs a size, of at most {MOST_ITEMS}.")
    taken = set(study.known_items.values_list("transcript", flat=True))
    if source == "undrawn":
        taken.update(
            Entry.objects.filter(round__in=rounds_of(study)).values_list("transcript", flat=True)
        )

    def admits(pk: int, record: Record) -> bool:
        return pk not in taken and record.for_training == (source == "training")

    none = f"There are no {SOURCES[source].lower()}. Take the items from elsewhere."
    pick = Pick("calibration", SOURCES[source].lower(), admits, none)
    design["raters"] = MOST_RATERS
    return draw_round(study, size=size, pick=pick, **design)


def calibrations_of(study: Study) -> QuerySet[Round]:
    return rounds_of(study).filter(purpose="calibration")


def entries_for(rater: Rater, drawn: Round) -> list[Entry]:
    """The round's items, without those that the person opted out of or found too distressing."""
    distressing = drawn.assignments.filter(rater=rater, distressing=True).values("entry")
    entries = drawn.entries.exclude(pk__in=distressing).select_related("transcript")
    return [
        x for x in entries.order_by("position") if not standing.avoids(rater, x.transcript.meta)
    ]


def may_compare(rater: Rater, drawn: Round) -> bool:
    """Raters see the others' answers once they have given all their own, or the round is paused."""
    if rater.is_researcher:
        return True
    if standing.barred(rater) not in (None, standing.Stop.ARCHIVED):
        return False
    return is_through(rater, drawn)


def is_through(rater: Rater, drawn: Round) -> bool:
    ended = drawn.assignments.filter(~Q(state__in=[Assignment.State.HELD, Assignment.State.LAPSED]))
    had = set(ended.filter(rater=rater).values_list("entry", flat=True))
    return bool(had) and (drawn.paused or all(x.pk in had for x in entries_for(rater, drawn)))


def comment(rater: Rater, entry: Entry, turn: int, text: str) -> None:
    if text := printable(text).strip():
        Comment.objects.get_or_create(entry=entry, turn=turn, rater=rater, text=text)
