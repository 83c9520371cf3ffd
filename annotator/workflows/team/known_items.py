"""Items whose answers the team has settled beforehand, for training, checks and the guide."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotator.models import KnownItem, Rater, Study, Transcript, stored_turn
from annotator.workflows import activity
from annotator.workflows.desk import standing
from annotator.workflows.imports.importing import import_records
from benchmark.answers import check_answers
from benchmark.errors import InputError
from benchmark.messages import item_turns
from benchmark.records import TRAINING_ITEM, parse_record
from benchmark.text import printable, to_json

Use = KnownItem.Use


def turns_of(study: Study, transcript: Transcript) -> list[int]:
    """Each of a transcript's items, by its stored turn."""
    return [stored_turn(turn) for turn in item_turns(study.scheme, transcript.roles)]


@transaction.atomic
def keep(
    by: Rater, transcript: Transcript, turn: int, use: str, answers: Mapping[str, Any], why: str
) -> KnownItem:
    study = by.study
    checked = check_answers(study.scheme, answers)
    if not any(label.name in checked for label in study.scheme.measured):
        raise InputError("Give the expected answer to at least one question.")
    known, _ = KnownItem.objects.update_or_create(
        study=study,
        transcript=transcript,
        turn=turn,
        defaults={
            "use": use,
            "answers": to_json(checked),
            "scheme_version": study.scheme_version,
            "explanation": printable(why).strip(),
        },
    )
    activity.log(study, by, f"Set the expected answers of an item: {Use(use).label.lower()}.")
    return known


@transaction.atomic
def use_as(by: Rater, known: KnownItem, use: str | None) -> None:
    """None retires it. People's marks follow, as they are worked out from the items in use."""
    if use is None:
        known.delete()
    else:
        KnownItem.objects.filter(pk=known.pk).update(use=use)
    became = Use(use).label.lower() if use else "retired"
    activity.log(by.study, by, f"Changed the use of an item with expected answers: {became}.")


def write(study: Study, prompt: str, reply: str) -> Transcript:
    """A transcript of the researcher's own, which is for training alone."""
    messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
    record = parse_record(
        {
            "prompt_id": f"training-{secrets.token_hex(4)}",
            "meta": {TRAINING_ITEM: True},
            "messages": messages,
        }
    )
    import_records(study, [record], "")
    return study.transcripts.get(key=study.key_of(record.identity))


def of_use(study: Study, *uses: str) -> QuerySet[KnownItem]:
    return study.known_items.filter(use__in=uses).select_related("transcript").order_by("pk")


def examples_for(rater: Rater) -> list[KnownItem]:
    examples = of_use(rater.study, Use.EXAMPLE)
    return [x for x in examples if not standing.avoids(rater, x.transcript.meta)]
