"""Drawing rounds, and following their progress."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from annotator.models import Assignment, Cursor, Entry, Population, Rating, Round, Study
from annotator.models.studies import new_uid
from annotator.workflows import batches
from annotator.workflows.stored import Snapshot
from benchmark.dataset import check_field, field_values
from benchmark.errors import InputError, quoted, raise_any
from benchmark.messages import item_turns
from benchmark.records import LARGEST_NUMBER, Identity
from benchmark.rounds import RoundDesign, draw
from benchmark.text import to_json

DEFAULT_RATERS = 2
DEFAULT_HOLD_MINUTES = 30.0
MOST_RATERS = 1000
LONGEST_HOLD_MINUTES = 365 * 24 * 60


def draw_round(
    study: Study,
    *,
    size: int | None = None,
    per: str = "",
    where: Mapping[str, str] | None = None,
    raters: int = DEFAULT_RATERS,
    seed: int | None = None,
    hold_minutes: float = DEFAULT_HOLD_MINUTES,
) -> Round:
    where = dict(where or {})
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    limits = {
        "The size is at least 1.": size is None or 1 <= size <= LARGEST_NUMBER,
        f"A round wants 1 to {MOST_RATERS:,} ratings of each item.": 1 <= raters <= MOST_RATERS,
        "A hold is longer than 0, and at most a year.": 0 < hold_minutes <= LONGEST_HOLD_MINUTES,
        "The seed has at most 18 digits.": abs(seed) < 10**18,
    }
    raise_any(rule for rule, kept in limits.items() if not kept)
    with batches.writing(study, "") as writer:
        study.refresh_from_db()
        snapshot = Snapshot(study)
        ids: dict[Identity, int] = {}
        ratable = []
        for chunk in batches.chunks(snapshot.records(ratings=False), 20_000):
            writer.beat()
            ids.update((record.identity, pk) for pk, record in chunk)
            ratable += [record for _, record in chunk if item_turns(study.scheme, record.roles)]
        if not ratable:
            raise InputError("The study has no transcript with text to rate. Import some first.")
        fields = field_values(ratable) if per or where else {}
        for name in filter(None, [per, *where]):
            check_field(fields, name)
        population = [r for r in ratable if all(r.value_of(k) == v for k, v in where.items())]
        if not population:
            known = "; ".join(f"{k}: {', '.join(map(quoted, fields[k][:10]))}" for k in where)
            raise InputError(f"No transcript with text to rate matches. The values are {known}.")
        drawn, undrawn = draw(population, seed=seed, size=size, per=per)
        design = RoundDesign(
            number=max((r.number for r in snapshot.rounds.values()), default=0) + 1,
            uid=new_uid(),
            raters=raters,
            seed=seed,
            size=size,
            per=per,
            where=where,
            hold_minutes=hold_minutes,
            drawn=drawn,
            undrawn=undrawn,
        )
        created = store_round(writer, design, ids)
        with writer.publishing():
            return created


def store_round(writer: batches.Writer, design: RoundDesign, ids: Mapping[Identity, int]) -> Round:
    undrawn = to_json([ids[identity] for identity in design.undrawn])
    with writer.step():
        created = Round.objects.create(
            study=writer.batch.study,
            batch=writer.batch,
            number=design.number,
            uid=design.uid,
            raters=design.raters,
            seed=design.seed,
            size=design.size,
            per=design.per,
            where=to_json(design.where),
            hold_minutes=design.hold_minutes,
            paused=design.paused,
            drawn=len(design.drawn),
            offered_elsewhere=design.offered,
        )
        Population.objects.create(round=created, undrawn=undrawn)
    writer.insert(
        Entry,
        ("round_id", "transcript_id", "position", "wanted", "taken", "skips"),
        ((created.pk, ids[x], index, design.raters, 0, 0) for index, x in enumerate(design.drawn)),
    )
    return created


def rounds_of(study: Study) -> QuerySet[Round]:
    return study.rounds.filter(batch__published=True).order_by("number")


def set_paused(drawn: Round, paused: bool) -> None:
    Round.objects.filter(pk=drawn.pk).update(paused=paused)


def skipped_entries(drawn: Round) -> QuerySet[Entry]:
    """Those that someone skipped, and that lack ratings and an adjudicator's word."""
    settled = Rating.objects.filter(transcript=OuterRef("transcript"), basis="adjudicated")
    return (
        drawn.entries.filter(~Exists(settled), skips__gt=0)
        .annotate(rated=Count("assignments", Q(assignments__state=Assignment.State.RATED)))
        .filter(rated__lt=F("wanted"))
        .select_related("transcript")
        .order_by("-skips", "position")
    )


def offer_again(entry: Entry) -> None:
    """Return an item that was skipped too often to the queue, for those who have not had it."""
    Entry.objects.filter(pk=entry.pk).update(skips=0)
    passed = Cursor.objects.filter(round=entry.round_id, position__gt=entry.position)
    passed.update(position=entry.position)


@dataclass(frozen=True)
class Progress:
    round: Round
    rated: int
    skipped: int
    held: int
    parked: int

    @property
    def wanted(self) -> int:
        return self.round.drawn * self.round.raters

    @property
    def finished(self) -> bool:
        return self.rated >= self.wanted


def progress_of(drawn: Round) -> Progress:
    states = dict(drawn.assignments.values_list("state").annotate(Count("pk")))
    return Progress(
        drawn,
        rated=states.get(Assignment.State.RATED, 0),
        skipped=states.get(Assignment.State.SKIPPED, 0),
        held=states.get(Assignment.State.HELD, 0),
        parked=skipped_entries(drawn).filter(skips__gte=2 * F("wanted")).count(),
    )
