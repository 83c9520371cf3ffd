"""What a researcher can do about a rater: pause them, admit them, or set their ratings aside."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.models import Assignment, Rater, Rating
from annotator.workflows import activity
from annotator.workflows.batches import chunks
from annotator.workflows.desk import queue, revisions
from benchmark.errors import InputError
from benchmark.messages import item_turns
from benchmark.text import one_line, printable, to_json

State = Assignment.State
# Short transactions, so that other raters do not wait.
STEP = 20
Row = TypeVar("Row", Assignment, Rating)


@transaction.atomic
def set_paused(by: Rater, rater: Rater, *, paused: bool) -> None:
    Rater.objects.filter(pk=rater.pk).update(paused=paused)
    if paused:
        queue.release_hold(rater)
    activity.log(by.study, by, "Paused a rater." if paused else "Let a rater go on.", rater)


@transaction.atomic
def admit(by: Rater, rater: Rater) -> None:
    Rater.objects.filter(pk=rater.pk).update(stage=Rater.Stage.ADMITTED)
    activity.log(by.study, by, "Admitted a rater without a passed test.", rater)


def _each(rater: Rater, rows: QuerySet[Row], change: Callable[[Row], object]) -> list[object]:
    outcomes: list[object] = []
    for ids in chunks(list(rows.values_list("pk", flat=True)), STEP):
        with transaction.atomic():
            queue.take_turn(rater)
            outcomes += map(
                change, rows.filter(pk__in=ids).select_for_update(no_key=True, of=["self"])
            )
    return outcomes


def _seatless(rater: Rater) -> QuerySet[Rating]:
    """The last revision of each of their ratings that the queue did not hand out."""
    later = Rating.objects.filter(
        Q(round=OuterRef("round")) | Q(round=None, mark=OuterRef("mark")),
        **{name: OuterRef(name) for name in ("transcript", "rater", "turn", "basis")},
        revision__gt=OuterRef("revision"),
    )
    seated = Assignment.objects.filter(
        rater=rater, round=OuterRef("round"), entry__transcript=OuterRef("transcript")
    )
    published = Q(batch=None) | Q(batch__published=True)
    return rater.ratings.filter(published, ~Exists(later), ~Exists(seated))


def _revise(last: Rating, status: str, extra: dict[str, Any]) -> None:
    last.pk, last.batch, last.revision = None, None, last.revision + 1
    last.status, last.extra = status, to_json(extra)
    last.save(force_insert=True)


def is_partly_aside(rater: Rater) -> bool:
    """Whether setting aside was cut short. Doing it again finishes it."""
    return bool(rater.set_aside) and (
        _seats(rater).exists() or _seatless(rater).filter(status="rated").exists()
    )


def _seats(rater: Rater) -> QuerySet[Assignment]:
    mine = rater.assignments.filter(state__in=[State.HELD, State.RATED], round__number__gt=0)
    return mine.select_related("entry", "round")


def set_aside(by: Rater, rater: Rater, reason: str) -> None:
    """Each rating gets a revision that says so, and its place goes back to the queue."""
    if not (reason := one_line(printable(reason))):
        raise InputError("Give the reason. The report prints it.")
    with transaction.atomic():
        Rater.objects.filter(pk=rater.pk).update(set_aside=reason)
        activity.log(by.study, by, f"Set a person's ratings aside: {reason}", rater)
    _each(rater, _seats(rater), lambda assignment: queue.set_aside(assignment, reason))
    _each(
        rater,
        _seatless(rater).filter(status="rated"),
        lambda last: _revise(last, "set_aside", json.loads(last.extra) | {"reason": reason}),
    )


def restore(by: Rater, rater: Rater) -> int:
    """Let their ratings count again. Gives on how many items others have taken their place."""
    aside = rater.assignments.filter(state=State.SET_ASIDE).select_related("entry", "round")
    lost = _each(rater, aside, _reseat)
    lost += _each(rater, _seatless(rater).filter(status="set_aside"), _reinstate)
    with transaction.atomic():
        Rater.objects.filter(pk=rater.pk).update(set_aside="")
        activity.log(by.study, by, "Let a person's ratings count again.", rater)
    return lost.count(False)


def _reseat(assignment: Assignment) -> bool | None:
    ratings = revisions.current(assignment).values()
    if not (ratings and all(map(_was_set_aside, ratings))):
        return None
    turns = item_turns(assignment.round.study.scheme, assignment.entry.transcript.roles)
    if assignment.seat is None or len(ratings) < len(turns):
        return False
    for last in ratings:
        _revise(last, "rated", _without_reason(last))
    assignment.state, assignment.free_at = State.RATED, None
    assignment.save(update_fields=["state", "free_at"])
    return True


def _reinstate(last: Rating) -> bool | None:
    if not _was_set_aside(last):
        return None
    # A round that came with a release kept no place for a rating that was set aside in it.
    if last.round and last.round.drawn:
        return False
    _revise(last, "rated", _without_reason(last))
    return True


def _was_set_aside(rating: Rating) -> bool:
    """By a researcher, and not because a hold ended in the middle of a conversation."""
    return rating.status == "set_aside" and "reason" in json.loads(rating.extra)


def _without_reason(rating: Rating) -> dict[str, Any]:
    return {key: value for key, value in json.loads(rating.extra).items() if key != "reason"}
