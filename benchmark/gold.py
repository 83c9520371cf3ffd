"""Gold: the one function that settles an item's answer to a label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchmark.answers import Reading
from benchmark.records import Basis
from benchmark.scheme import Answer


class Gold(NamedTuple):
    value: Answer
    basis: Basis


@dataclass(frozen=True, slots=True)
class Ballot:
    """The people's ratings of one item in one round, or those that were imported."""

    readings: Mapping[str, Reading]
    outstanding: int = 0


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
    dispute: Ballot | None = None


def settle(evidence: Evidence, label: str) -> Outcome:
    """Adjudicated; else a round's majority; else imported gold; else the imported majority.

    A tie in a round is marked for an adjudicator even if older evidence gives the item gold.
    """
    if label in evidence.adjudicated:
        return Outcome(evidence.adjudicated[label])
    tie = None
    for ballot in (*evidence.rounds, evidence.imported):
        outcome = _count(ballot, label)
        if ballot is evidence.imported and label in evidence.imported_gold:
            outcome = Outcome(evidence.imported_gold[label])
        if outcome.gold:
            return tie._replace(gold=outcome.gold) if tie else outcome
        tie = tie or (outcome if outcome.tied else None)
    return tie or Outcome(None)


def _count(ballot: Ballot, label: str) -> Outcome:
    votes = [reading[label] for reading in ballot.readings.values() if label in reading]
    if not votes:
        return Outcome(None)
    value, top = votes[0], votes.count(votes[0])
    if 2 * top <= len(votes):
        value, top = Counter(votes).most_common(1)[0]
    complete = ballot.outstanding == 0
    if 2 * top <= len(votes) + ballot.outstanding:
        return Outcome(None, tied=complete, dispute=ballot if complete else None)
    basis: Basis = "majority"
    if complete and top == len(votes):
        basis = "single" if top == 1 else "unanimous"
    assert isinstance(value, Answer), "only a judge's answer can be invalid"
    split = complete and top < len(votes)
    return Outcome(Gold(value, basis), split=split, dispute=ballot if split else None)
