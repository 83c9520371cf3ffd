"""Who is in a study, and in which role."""

import re
import secrets
from itertools import count

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from annotator.models import Rater, Role, Study
from annotator.models.prepared import select
from annotator.workflows.studies import DOOMED, NAME_PATTERN
from benchmark.errors import InputError, quoted
from benchmark.records import PEOPLE

_PSEUDONYM = re.compile("(rater|simulated)-[0-9a-f]{8}")


def rater_named(study: Study, name: str, kind: str) -> Rater:
    """The study's rater of this name. The kind `gold` with a name is an adjudicator."""
    if kind == "gold" and name:
        kind = "simulated" if name.startswith("simulated-") else "human"
    pseudonym = name
    if kind in PEOPLE and not _PSEUDONYM.fullmatch(name):
        # Random, so that the people of two releases are never taken for each other.
        pseudonym = f"{'rater' if kind == 'human' else kind}-{secrets.token_hex(4)}"
    return study.raters.get_or_create(name=name, defaults={"kind": kind, "pseudonym": pseudonym})[0]


def account_named(name: str) -> User:
    """The account of this name, made without a password if it is new."""
    if user := User.objects.filter(username=name).first() if name.isprintable() else None:
        return user
    user = User(username=name)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f"{quoted(name)}: {' '.join(error.messages)}") from None
    user.save()
    return user


@transaction.atomic
def add_member(study: Study, user: User, role: str, *, same_person: bool = False) -> Rater:
    """Give an account its role in a study.

    If imported ratings bear the account's name, they are another person's unless `same_person`.
    """
    # One at a time, so that two people cannot be given the same free name.
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    rater = study.raters.filter(user=user).first()
    if rater is None and same_person:
        rater = study.raters.filter(name=user.username, kind="human", user=None).first()
    if rater is None:
        taken = {"gold", *study.raters.values_list("name", flat=True)}
        names = (f"{user.username} ({n})" if n > 1 else user.username for n in count(1))
        rater = rater_named(study, next(name for name in names if name not in taken), "human")
    rater.user, rater.role = user, role
    rater.save(update_fields=["user", "role"])
    return rater


@select
def _member(user: int, study: str) -> QuerySet[Rater]:
    return (
        Rater.objects.select_related("study").exclude(role="").filter(user=user, study__name=study)
    )


def member_of(user: User, study_name: str) -> Rater | None:
    """The user's place in a study. An administrator who has none becomes a researcher."""
    if not re.fullmatch(NAME_PATTERN, study_name):
        return None
    if member := _member.first(user.pk, study_name):
        member.user = user
    if member is None and user.is_superuser:
        study = Study.objects.filter(name=study_name).first()
        return add_member(study, user, Role.RESEARCHER) if study else None
    return member


def studies_of(user: User) -> list[tuple[Study, str]]:
    roles = dict(user.raters.exclude(role="").values_list("study", "role"))
    named = Study.objects.exclude(name__startswith=DOOMED)
    studies = named if user.is_superuser else Study.objects.filter(pk__in=roles)
    return [
        (study, roles.get(study.pk, Role.RESEARCHER))
        for study in studies.order_by("archived", "title")
    ]


def may_create_studies(user: User) -> bool:
    return user.is_superuser or user.raters.filter(role=Role.RESEARCHER).exists()


def members(study: Study) -> QuerySet[Rater]:
    return study.raters.exclude(role="").exclude(user=None)


@transaction.atomic
def change_role(rater: Rater, role: str) -> None:
    """An empty role takes the person out of the study. Their ratings stay."""
    Study.objects.select_for_update(no_key=True).get(pk=rater.study_id)
    others = members(rater.study).filter(role=Role.RESEARCHER).exclude(pk=rater.pk)
    if role != Role.RESEARCHER and rater.is_researcher and not others.exists():
        raise InputError("A study needs a researcher. Make someone else one first.")
    rater.role = role
    rater.save(update_fields=["role"])


@transaction.atomic
def link(member: Rater, earlier: Rater) -> None:
    """Say that a member is the person behind imported ratings, so that they count as one rater."""
    if member.ratings.exists() or member.assignments.exists():
        raise InputError(f"{member.name} has started rating, so the two cannot be joined.")
    if member.from_prolific:
        raise InputError("A participant from Prolific is known by their ID, and cannot be joined.")
    theirs = ("user", "role", "consented", "paused", "stays_blind", "avoids_json", "veil")
    kept = {name: getattr(member, name) for name in theirs}
    member.exposures.exclude(transcript__exposure__rater=earlier).update(rater=earlier)
    member.consents.update(rater=earlier)
    for field in ("who", "about"):
        member.study.activity.filter(**{field: member}).update(**{field: earlier})
    member.delete()
    Rater.objects.filter(pk=earlier.pk).update(**kept)
