"""Handing out items, so that each gets exactly its round's number of ratings.

A person's requests take turns on their rater row. After that, entries are locked in rising order
and other people's assignments are never waited for, so two requests cannot deadlock.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from django.db import transaction
from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator.models import Assignment, Cursor, Entry, Exposure, Rater, Round
from annotator.workflows import revisions

State = Assignment.State


@dataclass(frozen=True)
class Nothing:
    """There is no item for this person now."""

    # When a seat that someone else holds may come free. None if no such seat is left.
    come_back_at: datetime | None

    @property
    def seconds(self) -> int:
        wait = self.come_back_at - timezone.now() if self.come_back_at else timedelta()
        return max(ceil(wait.total_seconds()), 1)

    @property
    def minutes(self) -> int:
        return ceil(self.seconds / 60)


def take_turn(rater: Rater) -> None:
    list(Rater.objects.select_for_update(no_key=True).filter(pk=rater.pk).values_list("pk"))


@transaction.atomic(savepoint=False)
def next_assignment(rater: Rater) -> Assignment | Nothing:
    """The item that the person holds, or else the first that they can be given."""
    take_turn(rater)
    now = timezone.now()
    rounds = list(
        Round.objects.filter(study=rater.study_id, paused=False, batch__published=True).order_by(
            "number"
        )
    )
    for drawn in rounds:
        if held := _resume(rater, drawn, now):
            return held
    for drawn in rounds:
        if claimed := _claim(rater, drawn, now):
            return claimed
    waits = [_seats(rater, drawn).aggregate(first=Min("free_at"))["first"] for drawn in rounds]
    return Nothing(min(filter(None, waits), default=None))


def _resume(rater: Rater, drawn: Round, now: datetime) -> Assignment | None:
    mine = Assignment.objects.filter(rater=rater, round=drawn, state=State.HELD)
    for held in mine.select_for_update(no_key=True):
        held.round = drawn
        if held.free_at and held.free_at <= now:
            held.free_at = now + drawn.hold
            held.save(update_fields=["free_at"])
        return held
    return None


def _had(rater: Rater, entry: str) -> Exists:
    earlier = Assignment.objects.filter(entry=OuterRef(entry), rater=rater)
    return Exists(earlier.exclude(state=State.LAPSED))


def _blind(rater: Rater, drawn: Round, transcript: str) -> Q:
    """An audit offers nobody an item whose judge's answer they have seen."""
    seen = Exposure.objects.filter(rater=rater, transcript=OuterRef(transcript))
    return Q(~Exists(seen)) if drawn.purpose == "audit" else Q()


def _seats(rater: Rater, drawn: Round) -> QuerySet[Assignment]:
    """Other people's seats that are free or will be, on entries that this person may be given."""
    return Assignment.objects.filter(
        ~_had(rater, "entry"),
        _blind(rater, drawn, "entry__transcript"),
        round=drawn,
        free_at__isnull=False,
        entry__skips__lt=2 * F("wanted"),
    )


def _claim(rater: Rater, drawn: Round, now: datetime) -> Assignment | None:
    cursor, _ = Cursor.objects.get_or_create(round=drawn, rater=rater)
    freed = (
        _seats(rater, drawn)
        .filter(free_at__lte=now)
        .select_for_update(no_key=True, skip_locked=True, of=["self"])
        .order_by("position")
        .first()
    )
    unfilled = Entry.objects.filter(
        ~_had(rater, "pk"),
        _blind(rater, drawn, "transcript"),
        round=drawn,
        taken__lt=F("wanted"),
        skips__lt=2 * F("wanted"),
        position__gte=cursor.position,
        position__lt=drawn.drawn,
    )
    if freed:
        # An unused seat on the same entry goes first, as the freed one's holder may yet submit.
        unfilled = unfilled.filter(position__lte=freed.position)
    entry = unfilled.select_for_update(no_key=True).order_by("position").first()
    if entry:
        seat: int | None = entry.taken
        Entry.objects.filter(pk=entry.pk).update(taken=F("taken") + 1)
        Cursor.objects.filter(pk=cursor.pk).update(position=entry.position + 1)
    elif freed:
        entry, seat = freed.entry, freed.seat
        _vacate(freed)
    else:
        return None
    if drawn.purpose == "review" and rater.is_researcher:
        # They know how the review was picked, and so what the judge said of this item.
        Exposure.objects.get_or_create(rater=rater, transcript_id=entry.transcript_id)
    return Assignment.objects.create(
        entry=entry,
        rater=rater,
        round=drawn,
        position=entry.position,
        wanted=entry.wanted,
        seat=seat,
        free_at=now + drawn.hold,
        scheme_version=rater.study.scheme_version,
    )


def _vacate(assignment: Assignment) -> None:
    if assignment.state == State.HELD:
        assignment.state = State.LAPSED
        _withdraw_turns(assignment)
    assignment.seat = assignment.free_at = None
    assignment.save(update_fields=["state", "seat", "free_at"])


def set_aside(assignment: Assignment) -> None:
    """Free an unfinished assignment's seat for someone else. The caller has locked it."""
    _withdraw_turns(assignment)
    assignment.state = State.SET_ASIDE
    assignment.free_at = None if assignment.seat is None else timezone.now()
    assignment.save(update_fields=["state", "free_at"])


def _withdraw_turns(assignment: Assignment) -> None:
    """The next holder rates every turn, so the turns rated so far would be one too many."""
    for turn, last in revisions.current(assignment).items():
        if last.status == "rated":
            revisions.append(assignment, turn, last, status="set_aside", answers=last.answers)


def release_hold(rater: Rater) -> None:
    """Let others have the person's item during a break, unless some of its turns are rated."""
    for held in rater.assignments.filter(state=State.HELD):
        if not any(last.status == "rated" for last in revisions.current(held).values()):
            rater.assignments.filter(pk=held.pk, state=State.HELD).update(free_at=timezone.now())
