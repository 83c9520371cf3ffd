"""Settling ties, or every disagreement, into gold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Q

from annotator.models import WHOLE, Rater, Rating, Study, Transcript
from annotator.workflows.stored import Snapshot
from benchmark.answers import check_answers
from benchmark.errors import InputError
from benchmark.items import Item, items_of
from benchmark.messages import ASSISTANT, item_turns
from benchmark.records import PEOPLE
from benchmark.scheme import Label
from benchmark.text import to_json


class AlreadySettledError(Exception):
    """Another adjudicator settled the item after this one opened it."""


@dataclass(frozen=True)
class Case:
    key: str
    item: Item
    labels: tuple[Label, ...]

    @property
    def reply(self) -> int | None:
        return reply_number(self.item.record.roles, self.item.turn)

    @property
    def revision(self) -> int:
        ratings = self.item.record.ratings
        mine = (r for r in ratings if r.basis == "adjudicated" and r.turn == self.item.turn)
        return max((rating.revision or 1 for rating in mine), default=0)


def reply_number(roles: str, turn: int | None) -> int | None:
    """A turn's place among the replies. Its index could betray a hidden system message."""
    return None if turn in (None, WHOLE) else roles[:turn].count(ASSISTANT)


def disputed(study: Study, item: Item) -> tuple[str, ...]:
    """The labels that wait for an adjudicator. Without text there is nothing to decide on."""
    if item.turn not in item_turns(study.scheme, item.record.roles):
        return ()
    return item.tied + item.split * (study.adjudicate == Study.Adjudicate.DISAGREEMENTS)


def open_cases(study: Study) -> list[Case]:
    """The queue, in the order of the salted keys, which says nothing of model or condition."""
    rated_twice = (
        study.ratings.filter(rater__kind__in=PEOPLE, basis="")
        .values("transcript")
        .annotate(ratings=Count("pk"))
        .filter(ratings__gt=1)
        .values("transcript")
    )
    codebook = study.codebook
    cases = [
        Case(
            study.key_of(record.identity),
            item,
            tuple(map(codebook.scheme.by_name.__getitem__, names)),
        )
        for _, record in Snapshot(study).records(Q(pk__in=rated_twice))
        for item in items_of(codebook, record)
        if (names := disputed(study, item))
    ]
    return sorted(cases, key=lambda case: case.key)


def labels_to_settle(member: Rater, item: Item) -> tuple[Label, ...]:
    """Those in dispute or settled before, and for a researcher a skipped item's open ones."""
    study = member.study
    if item.turn not in item_turns(study.scheme, item.record.roles):
        return ()
    names = {*disputed(study, item), *(k for k, v in item.gold.items() if v.basis == "adjudicated")}
    if item.skips and member.is_researcher:
        asked = [label.name for label in study.scheme.measured if label.asked_of_people]
        names.update(name for name in asked if name not in item.gold)
    return tuple(label for label in study.scheme.measured if label.name in names)


def case_of(member: Rater, key: str, reply: int | None) -> Case | None:
    found = Snapshot(member.study).record(key)
    for item in items_of(member.study.codebook, found[1]) if found else ():
        case = Case(key, item, labels_to_settle(member, item))
        if case.reply == reply and case.labels:
            return case
    return None


def settled_by(member: Rater) -> list[tuple[str, int | None]]:
    """The key and reply of the items that the member settled last, newest first."""
    mine = member.ratings.filter(basis="adjudicated").order_by("-pk")
    rows = mine.values_list("transcript__key", "transcript__roles", "turn")[:100]
    return list(dict.fromkeys((key, reply_number(roles, turn)) for key, roles, turn in rows))


@transaction.atomic
def adjudicate(member: Rater, case: Case, answers: Mapping[str, Any], seen_revision: int) -> None:
    study = member.study
    checked = check_answers(study.scheme, answers)
    if set(checked) != {label.name for label in case.labels}:
        raise InputError("Answer each label that is shown, and no other.")
    transcript = Transcript.objects.select_for_update(no_key=True).get(study=study, key=case.key)
    turn = WHOLE if case.item.turn is None else case.item.turn
    last = transcript.ratings.filter(basis="adjudicated", turn=turn).order_by("revision").last()
    if last and last.rater_id == member.pk and json.loads(last.answers) == checked:
        return
    if last and last.revision != seen_revision and last.rater_id != member.pk:
        raise AlreadySettledError
    Rating.objects.create(
        study=study,
        transcript=transcript,
        rater=member,
        turn=turn,
        basis="adjudicated",
        revision=last.revision + 1 if last else 1,
        scheme_version=study.scheme_version,
        answers=to_json(checked),
    )
