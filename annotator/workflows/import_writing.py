"""Carrying out an import's plan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import connection
from django.utils import timezone

from annotator.models import WHOLE, Assignment, Entry, Rating, Round, Study, Transcript
from annotator.workflows.batches import Writer, chunks
from annotator.workflows.drawing import store_round
from annotator.workflows.import_plan import Plan
from annotator.workflows.people import rater_named
from benchmark import records
from benchmark.messages import item_turns
from benchmark.records import Identity, Record, latest
from benchmark.text import to_json

_TRANSCRIPT = (
    *("study_id", "batch_id", "key", *Identity._fields),
    *("cluster", "roles", "lengths", "meta", "messages"),
)
_RATING = (
    *("study_id", "batch_id", "transcript_id", "rater_id", "round_id", "turn", "basis", "mark"),
    *("revision", "status", "scheme_version", "answers", "extra", "created"),
)


def write_plan(study: Study, writer: Writer, plan: Plan) -> None:
    with writer.step():
        raters = _raters(study, plan.ratings)
    ids: dict[Identity, int] = {}
    for chunk in chunks(plan.new):
        keys = {study.key_of(record.identity): record for record in chunk}
        rows = [_transcript_row(study, writer, key, record) for key, record in keys.items()]
        writer.insert(Transcript, _TRANSCRIPT, rows)
        stored = study.transcripts.filter(key__in=keys).values_list("key", "pk")
        ids.update((keys[key].identity, pk) for key, pk in stored)
    given = {ids[record.identity]: record.ratings for record in plan.new} | plan.added
    if plan.rounds:
        everything = study.transcripts.values_list("pk", *Identity._fields)
        ids = {Identity(*row[1:]): row[0] for row in everything}
    for design in plan.rounds:
        _seat_raters(writer, store_round(writer, design, ids), given, raters)
    writer.insert(Rating, _RATING, _rating_rows(study, writer, given, raters))
    with writer.publishing():
        for pk, record in plan.filled_in.items():
            Transcript.objects.filter(pk=pk).update(
                cluster=record.cluster,
                roles=record.roles,
                lengths=to_json(record.lengths),
                meta=to_json(record.meta),
                messages=to_json(record.messages),
            )


def _raters(study: Study, ratings: Sequence[records.Rating]) -> dict[str, int]:
    kinds: dict[str, str] = {}
    for rating in ratings:
        # An adjudicator's kind is that of their own ratings, if they have any.
        if rating.kind != "gold" or rating.rater not in kinds:
            kinds[rating.rater] = rating.kind
    return {name: rater_named(study, name, kind).pk for name, kind in kinds.items()}


def _transcript_row(study: Study, writer: Writer, key: str, record: Record) -> tuple[Any, ...]:
    texts = (
        record.cluster,
        record.roles,
        *map(to_json, (record.lengths, record.meta, record.messages)),
    )
    return study.pk, writer.batch.pk, key, *record.identity, *texts


def _rating_rows(
    study: Study, writer: Writer, given: dict[int, Sequence[records.Rating]], raters: dict[str, int]
) -> Iterator[tuple[Any, ...]]:
    rounds: dict[Any, int] = dict(study.rounds.values_list("number", "pk"))
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    for transcript, ratings in given.items():
        for r in ratings:
            yield (
                *(study.pk, writer.batch.pk, transcript, raters[r.rater], rounds.get(r.round)),
                *(
                    WHOLE if r.turn is None else r.turn,
                    r.basis or "",
                    r.mark or "",
                    r.revision or 1,
                    r.status,
                ),
                *(r.scheme_version or study.scheme_version, to_json(r.answers), to_json(r.extra)),
                now,
            )


def _seat_raters(
    writer: Writer, drawn: Round, given: dict[int, Sequence[records.Rating]], raters: dict[str, int]
) -> None:
    """Rebuild a released round's queue, so that it goes on from where it was."""
    scheme = drawn.study.scheme
    entries = drawn.entries.select_related("transcript").defer("transcript__messages")
    for chunk in chunks(list(entries)):
        assignments = []
        for entry in chunk:
            by_person = defaultdict(list)
            for rating in latest(
                [r for r in given.get(entry.transcript_id, ()) if r.mark != "exposed"]
            ):
                if rating.round == drawn.number and rating.status != "set_aside":
                    by_person[rating.rater].append(rating)
            for name, ratings in by_person.items():
                assignment = Assignment(
                    entry=entry,
                    rater_id=raters[name],
                    round=drawn,
                    position=entry.position,
                    wanted=entry.wanted,
                    state=Assignment.State.RATED,
                    scheme_version=ratings[0].scheme_version or drawn.study.scheme_version,
                )
                assignments.append(assignment)
                if ratings[0].status == "skipped":
                    assignment.state = Assignment.State.SKIPPED
                    entry.skips += 1
                    continue
                assignment.seat, entry.taken = entry.taken, entry.taken + 1
                if len(ratings) < len(item_turns(scheme, entry.transcript.roles)):
                    assignment.state, assignment.free_at = Assignment.State.HELD, timezone.now()
        with writer.step():
            Assignment.objects.bulk_create(assignments)
            Entry.objects.bulk_update([x for x in chunk if x.taken or x.skips], ["taken", "skips"])
