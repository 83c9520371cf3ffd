"""Participants from Prolific, who arrive with its URL parameters and leave with a code."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotator.models import Rater, Role, Study, Submission, Token
from annotator.workflows import activity
from annotator.workflows.access import people, tokens
from annotator.workflows.desk.standing import Stop
from benchmark.errors import InputError

PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
# What Prolific fills in, at the end of the study's address.
QUERY = "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in PARAMETERS)


@dataclass(frozen=True)
class Visit:
    participant: str
    study: str
    session: str

    @classmethod
    def from_query(cls, query: Mapping[str, object]) -> "Visit":
        visit = cls(*(str(query.get(name, "")).strip() for name in PARAMETERS))
        given = [visit.participant, *filter(None, [visit.study, visit.session])]
        if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", part) for part in given):
            raise InputError("It has no valid Prolific ID. Open the study from Prolific itself.")
        return visit


@dataclass(frozen=True)
class Completion:
    code: str

    @property
    def address(self) -> str:
        return "https://app.prolific.com/submissions/complete?" + urlencode({"cc": self.code})


def returning(study: Study, visit: Visit, signed_in: User | None) -> Rater | None:
    """Other researchers know a participant's id, so it takes the session's id to come back."""
    rater = study.raters.filter(from_prolific=True, name=visit.participant).first()
    if rater is None or (signed_in and rater.user == signed_in):
        return rater
    same = visit.session and secrets.compare_digest(rater.submission.session, visit.session)
    user = rater.user
    only_here = user and not user.is_superuser and user.raters.count() == 1
    if not (same and only_here and user and user.is_active and rater.role == Role.RATER):
        raise InputError(
            "This Prolific ID has joined already. Go on in the browser that you began in, or "
            "message the researcher on Prolific."
        )
    return rater


@transaction.atomic
def join(invitation: Token, visit: Visit, signed_in: User | None) -> Rater | None:
    """None if the invitation is used up."""
    study = Study.objects.select_for_update(no_key=True).get(pk=invitation.study_id or 0)
    if rater := returning(study, visit, signed_in):
        return rater
    if invitation.role != Role.RATER:
        raise InputError("It is not a link for raters. Please tell the researcher.")
    if study.raters.filter(name=visit.participant).exists():
        raise InputError("This study has ratings under your Prolific ID already.")
    if not tokens.spend(invitation):
        return None
    rater = people.rater_named(study, visit.participant, "human")
    rater.user = people.account_named(f"participant-{secrets.token_hex(6)}")
    rater.role, rater.from_prolific = Role.RATER, True
    rater.save(update_fields=["user", "role", "from_prolific"])
    Submission.objects.create(rater=rater, prolific_study=visit.study, session=visit.session)
    activity.log(study, rater, "Joined from Prolific.")
    return rater


def completion(rater: Rater, stop: Stop | None) -> Completion | None:
    """The code for a participant who has nothing more to do, for this reason."""
    plan = rater.study.arrangements
    codes = {
        Stop.CONSENT: plan.no_consent_code,
        Stop.UNQUALIFIED: plan.unqualified_code,
        Stop.PAUSED: "",
        Stop.DAILY_LIMIT: "",
    }
    code = plan.completion_code if stop is None else codes.get(stop, plan.completion_code)
    if rater.from_prolific and stop == Stop.CONSENT:
        # Withdrawing does not take away a code that was earned.
        code = Submission.objects.get(rater=rater).code or code
    if not (rater.from_prolific and code):
        return None
    Submission.objects.filter(rater=rater).exclude(code=code).update(
        code=code, ended=timezone.now()
    )
    return Completion(code)
