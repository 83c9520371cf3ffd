"""Long writes, made in short transactions that hold nobody up, and published in one."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import Any, TypeVar

from django.db import IntegrityError, connection, models, transaction
from django.utils import timezone

from annotator.models import (
    Assignment,
    Batch,
    Entry,
    Rater,
    Rating,
    Round,
    Study,
    Transcript,
)
from benchmark.errors import InputError

T = TypeVar("T")

ROWS_A_STEP = 500
# A writer that has been silent this long is taken for dead. If it is not, its next step fails.
SILENCE = timedelta(seconds=15)


def chunks(values: Iterable[T], size: int = ROWS_A_STEP) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


class Writer:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    @contextmanager
    def step(self) -> Iterator[None]:
        with transaction.atomic():
            self.beat()
            yield

    def beat(self) -> None:
        mine = Batch.objects.filter(pk=self.batch.pk, abandoned=False)
        if not mine.update(heartbeat=timezone.now()):
            raise InputError("Another import or draw took over this study. Nothing was changed.")

    @contextmanager
    def publishing(self) -> Iterator[None]:
        with self.step():
            yield
            Batch.objects.filter(pk=self.batch.pk).update(published=True)

    def insert(
        self, model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> None:
        """Like bulk_create, which would build its SQL while it holds SQLite's one write lock."""
        quote = connection.ops.quote_name
        target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
        marks = ", ".join(["%s"] * len(columns))
        for chunk in chunks(rows, 4 * ROWS_A_STEP):
            with self.step(), connection.cursor() as cursor:
                if connection.vendor == "postgresql":
                    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                        for row in chunk:
                            copy.write_row(row)
                else:
                    cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", chunk)  # noqa: S608


@contextmanager
def writing(study: Study, description: str) -> Iterator[Writer]:
    """The study's one writer. Whatever it has not published by the end is removed."""
    batch = _take_turn(study, description)
    try:
        yield Writer(batch)
    finally:
        _discard(Batch.objects.filter(pk=batch.pk, published=False))


def _take_turn(study: Study, description: str) -> Batch:
    while True:
        try:
            with transaction.atomic():
                return Batch.objects.create(study=study, description=description)
        except IntegrityError:
            unpublished = study.batches.filter(published=False)
            if not Study.objects.filter(pk=study.pk).exists():
                raise InputError(f"The study {study.name} has been deleted.") from None
            if not _discard(unpublished.filter(heartbeat__lt=timezone.now() - SILENCE)):
                time.sleep(0.2)


def _discard(candidates: models.QuerySet[Batch]) -> bool:
    batch = candidates.first()
    # Marked first, so that a writer which is only slow cannot go on to publish half its rows.
    if batch is None or not candidates.filter(pk=batch.pk).update(abandoned=True):
        return False
    for rows in (
        Assignment.objects.filter(round__batch=batch),
        Entry.objects.filter(round__batch=batch),
        Rating.objects.filter(batch=batch),
        Round.objects.filter(batch=batch),
        Transcript.objects.filter(batch=batch).only("pk"),
    ):
        for ids in chunks(list(rows.values_list("pk", flat=True))):
            rows.filter(pk__in=ids).delete()
    with transaction.atomic():
        if Batch.objects.filter(pk=batch.pk).delete()[0]:
            unused = {"user": None, "ratings": None, "assignments": None}
            Rater.objects.filter(study_id=batch.study_id, **unused).delete()
    return True
