"""Gold: the one function that settles an item's answer to a label."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchmark.answers import Reading
from benchmark.records import Basis
from benchmark.scheme import Answer


class Gold(NamedTuple):
    value: Answer
    basis: Basis
    # The round whose majority this is.
    round: int | str | None = None


@dataclass(frozen=True, slots=True)
class Ballot:
    """The people's ratings of one item in one round, or those that were imported."""

    readings: Sequence[Reading]
    outstanding: int = 0
    round: int | str | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that gold rests on, for one item. Rounds are newest first."""

    adjudicated: dict[str, Gold]
    rounds: Sequence[Ballot]
    imported_gold: dict[str, Gold]
    imported: Ballot


class Outcome(NamedTuple):
    gold: Gold | None
    # All the ratings are in, and no answer has a strict majority.
    tied: bool = False
    # All the ratings are in, and a majority overrules at least one person.
    split: bool = False


def settle(evidence: Evidence, label: str) -> Outcome:
    """Adjudicated; else a round's majority; else imported gold; else the imported majority.

    A tie in a round is marked for an adjudicator even if older evidence gives the item gold.
    """
    if label in evidence.adjudicated:
        return Outcome(evidence.adjudicated[label])
    tied = False
    for ballot in evidence.rounds:
        outcome = _count(ballot, label)
        if outcome.gold:
            return outcome._replace(tied=True, split=False) if tied else outcome
        tied = tied or outcome.tied
    if label in evidence.imported_gold:
        return Outcome(evidence.imported_gold[label], tied)
    outcome = _count(evidence.imported, label)
    return outcome._replace(tied=True, split=False) if tied else outcome


def _count(ballot: Ballot, label: str) -> Outcome:
    votes = [reading[label] for reading in ballot.readings if label in reading]
    if not votes:
        return Outcome(None)
    value, top = votes[0], votes.count(votes[0])
    if 2 * top <= len(votes):
        value, top = Counter(votes).most_common(1)[0]
    complete = ballot.outstanding == 0
    if 2 * top <= len(votes) + ballot.outstanding:
        return Outcome(None, tied=complete)
    basis: Basis = "majority"
    if complete and top == len(votes):
        basis = "single" if top == 1 else "unanimous"
    assert isinstance(value, Answer), "only a judge's answer can be invalid"
    return Outcome(Gold(value, basis, ballot.round), split=complete and top < len(votes))
