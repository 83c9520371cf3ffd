"""A round's design, and the seeded draw that it records."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from benchmark.records import Identity, Record
from benchmark.text import to_json


@dataclass(frozen=True)
class RoundDesign:
    number: int
    # Tells this round from those of other studies, and finds it again in a release.
    uid: str
    raters: int
    seed: int
    size: int | None = None
    per: str = ""
    where: Mapping[str, str] = field(default_factory=dict)
    hold_minutes: float = 30
    paused: bool = False
    # The sample, in the order in which it is offered, and the rest of the population.
    drawn: Sequence[Identity] = ()
    undrawn: Sequence[Identity] = ()
    # How far down `drawn` the queue has got.
    offered: int = 0

    @property
    def limit(self) -> str:
        return " and ".join(f"{name} is {value or 'empty'}" for name, value in self.where.items())


def draw(
    population: Iterable[Record], *, seed: int, size: int | None = None, per: str = ""
) -> tuple[list[Identity], list[Identity]]:
    """The sample (`size` in all, or in each group of `per`) and the rest, both in random order.

    A transcript's place depends on the seed and its identity alone, so the order is the same on
    any machine and for any order of import, and a larger size extends the same sample.
    """
    groups: dict[str, list[tuple[bytes, Identity]]] = defaultdict(list)
    for record in population:
        lot = _lot(seed, record.identity)
        groups[record.value_of(per) if per else ""].append((lot, record.identity))
    # The groups take turns, so that an unfinished round has covered them evenly.
    order = sorted(
        (rank, *ticket)
        for tickets in groups.values()
        for rank, ticket in enumerate(sorted(tickets))
    )
    drawn = [identity for rank, _, identity in order if size is None or rank < size]
    return drawn, [identity for _, _, identity in order[len(drawn) :]]


def _lot(seed: int, identity: Identity) -> bytes:
    return hashlib.sha256(to_json([seed, *identity]).encode()).digest()
