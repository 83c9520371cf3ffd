"""The researcher's decisions about a study's analysis, and its sealed test split."""

import secrets
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotator.models import Exposure, Study
from annotator.workflows.snapshots import Snapshot
from benchmark.analysis import Analysis, Comparison, Seal
from benchmark.errors import InputError
from benchmark.text import to_json


@transaction.atomic
def _change(study: Study, changes: Callable[[Analysis], dict[str, Any]]) -> None:
    """Under a lock, so that two changes at once cannot lose a use of the test split."""
    current = Study.objects.select_for_update(no_key=True).get(pk=study.pk).analysis
    study.analysis_json = to_json(current.model_copy(update=changes(current)).model_dump())
    study.save(update_fields=["analysis_json"])


def decide(study: Study, **decisions: Any) -> None:
    _change(study, lambda _: decisions)


def declare(study: Study, comparison: Comparison) -> None:
    if comparison.first == comparison.second:
        raise InputError("Choose two different groups.")
    declared = comparison.model_copy(update={"late": _rating_began(study)})
    _change(study, lambda now: {"comparisons": tuple(dict.fromkeys([*now.comparisons, declared]))})


def _rating_began(study: Study) -> bool:
    return study.ratings.exclude(rater__kind="judge").exists()


def withdraw(study: Study, index: int) -> None:
    if _rating_began(study):
        raise InputError("People have rated, so it stays: dropping it would flatter the others' p.")
    _change(
        study, lambda now: {"comparisons": now.comparisons[:index] + now.comparisons[index + 1 :]}
    )


def seal(study: Study, share: float, by: Any) -> None:
    judges = study.raters.filter(kind="judge").values_list("name", flat=True)
    sealed = Seal(by=by, share=share, seed=secrets.randbelow(1_000_000), judges=tuple(judges))
    browsed = Snapshot(study).records(
        Q(pk__in=Exposure.objects.values("transcript")), ratings=False
    )
    if seen := sum(sealed.holds(record) for _, record in browsed):
        sealed = sealed.model_copy(
            update={"uses": (f"Before the sealing: {seen:,} of its items were browsed",)}
        )

    def once(now: Analysis) -> dict[str, Any]:
        if now.seal:
            raise InputError("A study has one test split. Drawing another would undo it.")
        return {"seal": sealed}

    _change(study, once)


def use_test_split(study: Study, purpose: str, *, opening: bool = False) -> None:
    """Count a look at the test split. Call this before anything of it is shown."""

    def counted(now: Analysis) -> dict[str, Any]:
        if not now.seal:
            raise InputError("There is no test split: none was sealed.")
        uses = (*now.seal.uses, f"{timezone.now():%Y-%m-%d %H:%M} UTC: {purpose}")
        return {
            "seal": now.seal.model_copy(update={"uses": uses, "opened": now.seal.opened or opening})
        }

    _change(study, counted)
