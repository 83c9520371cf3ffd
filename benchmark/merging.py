"""Checking records against a scheme, and joining those that are about the same transcript."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from benchmark.answers import Codebook, check_answers
from benchmark.counted_gold import without_counted_gold
from benchmark.errors import InputError, quoted, raise_any
from benchmark.messages import assistant_turns
from benchmark.records import Identity, Rating, Record
from benchmark.text import as_text

# What to do when one rater answers the same label twice, differently.
Repeats = Literal["refuse", "first", "last"]


def check_record(codebook: Codebook, record: Record) -> Record:
    """The record with its answers in the scheme's spelling."""
    ratings, problems = [], []
    for stated in record.ratings:
        # Records can travel without their scheme's earlier versions.
        known = (stated.scheme_version or 0) <= len(codebook.versions)
        rating = stated if known else replace(stated, scheme_version=None)
        try:
            scheme = codebook.version(rating.scheme_version)
            answers = check_answers(scheme, rating.answers, judge=rating.kind == "judge")
            turn = check_turn(scheme.unit, record.roles, rating.turn)
        except InputError as error:
            problems += error.at(f"{rating.place}, {_whose(rating)}")
        else:
            unchanged = turn == rating.turn and repr(answers) == repr(rating.answers)
            ratings.append(rating if unchanged else replace(rating, answers=answers, turn=turn))
    raise_any(problems)
    return replace(record, ratings=ratings)


def check_turn(unit: str, roles: str, turn: int | None) -> int | None:
    if unit != "turn" and turn is None:
        return None
    replies = assistant_turns(roles)
    if unit != "turn":
        if unit == "response" and [turn] == replies[-1:]:
            return None
        raise InputError(f"it names turn {turn}, but the scheme's unit is {unit!r}, not 'turn'.")
    if turn is None and len(replies) == 1:
        return replies[0]
    if turn is None:
        raise InputError("the scheme rates each turn, so a rating needs a 'turn'.")
    if roles and turn not in replies:
        raise InputError(f"turn {turn} is not an assistant message; those are {replies}.")
    return turn


def _whose(rating: Rating) -> str:
    return "gold" if rating.kind == "gold" else f"rater {quoted(rating.rater)}"


@dataclass
class Joiner:
    """Adds what a record brings to what is already known of its transcript."""

    codebook: Codebook
    repeats: Repeats = "refuse"
    conflicts: list[str] = field(default_factory=list)

    def join(self, known: Record, record: Record) -> Record:
        """The known record, filled in, with any new ratings after its own."""
        where = f"{record.place}: {quoted(str(record.identity))}"
        origin = f"on {known.place}" if known.place else "in the study"
        if known.messages and record.messages and known.messages != record.messages:
            self.conflicts.append(
                f"{where} has other messages {origin}. If this is another reply, "
                "give it its own prompt_id, model, condition or epoch."
            )
        if known.cluster and record.cluster and known.cluster != record.cluster:
            self.conflicts.append(f"{where} has the cluster {quoted(known.cluster)} {origin}.")
        for name, value in record.meta.items():
            if name in known.meta and _differ(known.meta[name], value):
                self.conflicts.append(
                    f"{where} has {quoted(name)} = {quoted(value)} here, but "
                    f"{quoted(known.meta[name])} {origin}. Mend it, or --ignore the column."
                )
        ratings = list(known.ratings)
        for rating in record.ratings:
            if added := self._addition(ratings, rating, record.identity):
                ratings.append(added)
        return replace(
            known,
            messages=known.messages or record.messages,
            roles=known.roles or record.roles,
            lengths=known.lengths or record.lengths,
            cluster=known.cluster or record.cluster,
            meta={**known.meta, **{k: v for k, v in record.meta.items() if k not in known.meta}},
            ratings=ratings,
        )

    def _addition(self, known: Sequence[Rating], new: Rating, about: Identity) -> Rating | None:
        series = [rating for rating in known if rating.series == new.series]
        if not series:
            return new
        last = max(series, key=lambda rating: rating.revision or 1)
        if new.revision is None:
            # A file that has since been corrected can be imported again without complaint.
            candidates = [last] if self.repeats == "last" else series
        else:
            candidates = [rating for rating in series if (rating.revision or 1) == new.revision]
            if not candidates:
                return new
        if any(self._covers(old, new) for old in candidates):
            return None
        old = last if new.revision is None else candidates[0]
        clashes = list(self._clashes(old, new))
        if clashes and self.repeats != "last":
            if self.repeats == "refuse":
                self.conflicts.append(
                    f"{new.place}: for {quoted(str(about))}, {_whose(new)} has {clashes[0]} "
                    f"{f'on {old.place}' if old.place else 'in the study'}. If these are two "
                    "raters, name them apart; otherwise choose with --repeats first or last."
                )
            return None
        if old.status != new.status:
            return replace(new, revision=(last.revision or 1) + 1)
        return replace(
            new,
            answers={**self.codebook.current_names(last), **self.codebook.current_names(new)},
            extra={**last.extra, **new.extra},
            revision=(last.revision or 1) + 1,
            scheme_version=None,
        )

    def _covers(self, old: Rating, new: Rating) -> bool:
        return (
            not any(self._clashes(old, new))
            and self.codebook.current_names(new).keys() <= self.codebook.current_names(old).keys()
            and new.extra.keys() <= old.extra.keys()
        )

    def _clashes(self, old: Rating, new: Rating) -> Iterator[str]:
        before = {**old.extra, **self.codebook.current_names(old), "status": old.status}
        after = {**new.extra, **self.codebook.current_names(new), "status": new.status}
        for name, value in after.items():
            if name in before and before[name] != value:
                yield f"{quoted(name)} = {quoted(value)} here, but {quoted(before[name])}"


def _differ(first: object, second: object) -> bool:
    # A table has "1" and "TRUE" where JSON has 1 and true.
    return first != second and as_text(first).casefold() != as_text(second).casefold()


def _versioned(record: Record, first_versions: dict[str, object]) -> Record:
    """A judge's later version is a judge of its own, NAME@VERSION, so the two can be compared."""

    def named(rating: Rating) -> Rating:
        version = rating.extra.get("version")
        if rating.kind != "judge" or first_versions.setdefault(rating.rater, version) == version:
            return rating
        tag = as_text(version)
        if not re.fullmatch(r"[\w.:-]{1,30}", tag):
            tag = hashlib.sha256(json.dumps(version, sort_keys=True).encode()).hexdigest()[:8]
        return rating if version is None else replace(rating, rater=f"{rating.rater[:160]}@{tag}")

    return replace(record, ratings=list(map(named, record.ratings)))


def collect(
    codebook: Codebook,
    records: Iterable[Record],
    repeats: Repeats = "refuse",
    versions: Mapping[str, object] | None = None,
) -> list[Record]:
    """One checked record per transcript, in order of first appearance. Raises every problem.

    `versions` has the version under which each judge is already known.
    """
    first_versions = dict(versions or {})
    joiner = Joiner(codebook, repeats)
    joined: dict[Identity, Record] = {}
    kinds: dict[str, Rating] = {}
    problems: list[str] = []
    try:
        for unchecked in records:
            try:
                record = without_counted_gold(
                    codebook, check_record(codebook, _versioned(unchecked, first_versions))
                )
            except InputError as error:
                problems += error.problems
                continue
            known = joined.get(record.identity)
            if known or len({rating.series for rating in record.ratings}) < len(record.ratings):
                joined[record.identity] = joiner.join(known or replace(record, ratings=()), record)
            else:
                joined[record.identity] = record
            for rating in record.ratings:
                if rating.kind != "gold":
                    first = kinds.setdefault(rating.rater, rating)
                    if first.kind != rating.kind:
                        problems.append(
                            f"{rating.place}: {_whose(rating)} is of kind {rating.kind} here, "
                            f"but {first.kind} on {first.place}."
                        )
    except InputError as error:
        problems = [*error.problems, *problems]
    raise_any(problems + joiner.conflicts)
    return list(joined.values())
