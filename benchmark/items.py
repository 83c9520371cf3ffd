"""Items: what people, judges and gold say of each thing that is rated."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from benchmark.answers import INVALID, Codebook, Reading
from benchmark.gold import Ballot, Evidence, Gold, settle
from benchmark.messages import assistant_turns
from benchmark.records import PEOPLE, Basis, Rating, Record, latest

STATES = {
    "settled": "Has gold",
    "tied": "Tied",
    "pending": "Partly rated",
    "skipped": "Skipped",
    "unrated": "Not rated",
}
_COUNTED_BASES: tuple[Basis, ...] = ("single", "unanimous", "majority")


@dataclass(frozen=True, slots=True)
class Item:
    record: Record
    turn: int | None
    # One reading a person: where someone rated the item in two rounds, the later one.
    people: dict[str, Reading]
    judges: dict[str, Reading]
    gold: dict[str, Gold]
    tied: tuple[str, ...]
    split: tuple[str, ...]
    skips: int
    # The labels whose answers came with the data, whatever rounds have said since.
    rated_elsewhere: frozenset[str]

    @property
    def state(self) -> str:
        if self.tied:
            return "tied"
        if self.gold:
            return "settled"
        return "pending" if self.people else "skipped" if self.skips else "unrated"


def items_of(codebook: Codebook, record: Record) -> list[Item]:
    ratings = latest(record.ratings)
    if codebook.scheme.unit != "turn":
        return [_item(codebook, record, None, ratings)]
    rated = {rating.turn for rating in ratings if rating.turn is not None}
    return [
        _item(codebook, record, turn, [rating for rating in ratings if rating.turn == turn])
        for turn in sorted(rated.union(assistant_turns(record.roles)))
    ]


def _item(codebook: Codebook, record: Record, turn: int | None, ratings: Sequence[Rating]) -> Item:
    read = [(r, codebook.read(r)) for r in ratings if r.status in ("rated", "invalid")]
    by_people = sorted((pair for pair in read if pair[0].kind in PEOPLE), key=_round_order)
    people: dict[str, Reading] = {}
    for rating, reading in by_people:
        people[rating.rater] = people[rating.rater] | reading if rating.rater in people else reading
    evidence = _evidence(by_people, [pair for pair in read if pair[0].kind == "gold"])
    labels = codebook.scheme.measured
    if not (people or evidence.adjudicated or evidence.imported_gold):
        labels = ()
    outcomes = {label.name: settle(evidence, label.name) for label in labels}
    return Item(
        record=record,
        turn=turn,
        people=people,
        judges={rating.rater: reading for rating, reading in read if rating.kind == "judge"},
        gold={name: outcome.gold for name, outcome in outcomes.items() if outcome.gold},
        tied=tuple(name for name, outcome in outcomes.items() if outcome.tied),
        split=tuple(name for name, outcome in outcomes.items() if outcome.split),
        skips=sum(rating.status == "skipped" and rating.kind in PEOPLE for rating in ratings),
        rated_elsewhere=_shared(
            frozenset(evidence.imported_gold).union(
                *evidence.imported.readings,
                () if any(rating.round for rating in ratings) else evidence.adjudicated,
            )
        ),
    )


@lru_cache(maxsize=256)
def _shared(labels: frozenset[str]) -> frozenset[str]:
    """One copy of a set that most items have in common."""
    return labels


def _round_order(pair: tuple[Rating, Reading]) -> tuple[int, int | str]:
    number = pair[0].round
    return (0, 0) if number is None else (1 + isinstance(number, str), number)


def _evidence(
    by_people: Sequence[tuple[Rating, Reading]], stated: Sequence[tuple[Rating, Reading]]
) -> Evidence:
    readings: dict[int | str | None, list[Reading]] = defaultdict(list)
    wanted: dict[int | str | None, int] = {}
    for rating, reading in by_people:
        readings[rating.round].append(reading)
        wanted[rating.round] = rating.wanted or 0
    imported = Ballot(readings.pop(None, []))
    adjudicated: dict[str, Gold] = {}
    imported_gold: dict[str, Gold] = {}
    for rating, reading in sorted(stated, key=lambda pair: pair[0].revision or 1):
        target = adjudicated if rating.basis == "adjudicated" else imported_gold
        for name, value in reading.items():
            if value is not INVALID:
                target[name] = Gold(value, rating.basis or "imported")
    rounds = [
        Ballot(votes, max(wanted[number] - len(votes), 0), number)
        for number, votes in reversed(readings.items())
    ]
    return Evidence(adjudicated, rounds, imported_gold, imported)


def with_counted_gold(record: Record, items: Sequence[Item]) -> Record:
    """The record with its majorities written out as gold ratings, for a release's readers.

    Gold stands last and in rising precedence, so that a reader may let later answers win.
    """
    counted = [
        Rating("", "gold", answers, item.turn, basis=basis)
        for item in items
        for basis in _COUNTED_BASES
        if (answers := {name: g.value for name, g in item.gold.items() if g.basis == basis})
    ]
    stored = sorted(record.ratings, key=lambda r: (r.kind == "gold", r.basis == "adjudicated"))
    cut = sum(rating.basis != "adjudicated" for rating in stored)
    return replace(record, ratings=[*stored[:cut], *counted, *stored[cut:]])


def without_counted_gold(codebook: Codebook, record: Record) -> Record:
    """The reverse: drop gold that only repeats what the record's own ratings give.

    Kept, it would outlive a later correction of those ratings. Gold that claims a majority
    which the record does not hold was counted elsewhere, and so is imported gold.
    """
    others = [rating for rating in record.ratings if rating.basis not in _COUNTED_BASES]
    if len(others) == len(record.ratings):
        return record
    gold = {item.turn: item.gold for item in items_of(codebook, replace(record, ratings=others))}

    for rating in record.ratings:
        if rating.basis in _COUNTED_BASES:
            counted = {name: found.value for name, found in gold.get(rating.turn, {}).items()}
            rest = {k: v for k, v in rating.answers.items() if k not in counted or counted[k] != v}
            if rest:
                others.append(replace(rating, answers=rest, basis="imported"))
    return replace(record, ratings=others)


def names(records: Iterable[Record], *kinds: str) -> list[str]:
    """The raters of these kinds, in order of first appearance."""
    return list(
        dict.fromkeys(r.rater for record in records for r in record.ratings if r.kind in kinds)
    )
