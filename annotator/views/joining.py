"""Joining a study by its link, from Prolific or not, and agreeing to take part."""

from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotator.models import Rater, Role, Token
from annotator.views.access import member_view
from annotator.views.accounts import NewAccountForm
from annotator.views.responses import go_to, page, refusal
from annotator.workflows import activity
from annotator.workflows.access import tokens
from annotator.workflows.desk.standing import Stop
from annotator.workflows.team import consent, prolific
from benchmark.errors import InputError


@never_cache
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    token = tokens.find(tokens.Purpose.INVITATION, secret)
    signed_in = request.user if isinstance(request.user, User) else None
    if not (token and token.study and not token.study.archived):
        return _used_up(request)
    if "PROLIFIC_PID" in request.GET:
        return _from_prolific(request, token, signed_in)
    form = NewAccountForm(request.POST or None)
    if not (request.method == "POST" and (signed_in or form.is_valid())):
        return page(request, "joining/join.html", form=form, invitation=token)
    member = tokens.accept_invitation(token, signed_in or form.save(commit=False))
    if member:
        activity.log(token.study, member, f"Joined by invitation, as {member.role}.")
    return _enter(request, member)


def _from_prolific(request: HttpRequest, token: Token, signed_in: User | None) -> HttpResponse:
    try:
        visit = prolific.Visit.from_query(request.GET)
        if request.method == "GET":
            return page(request, "joining/join.html", invitation=token, visit=visit)
        return _enter(request, prolific.join(token, visit, signed_in))
    except InputError as error:
        return refusal(request, 400, "This link does not work", str(error))


def _used_up(request: HttpRequest) -> HttpResponse:
    advice = "If you have joined already, sign in. If not, ask for a new link."
    return refusal(request, 410, "This link has been used or has expired", advice)


def _enter(request: HttpRequest, member: Rater | None) -> HttpResponse:
    if member is None:
        return _used_up(request)
    if member.user != request.user:
        login(request, member.user)
    return go_to(member, "study")


@member_view(Role.RATER, "GET", "POST", before_consent=True, archived=True)
def agree(request: HttpRequest, me: Rater) -> HttpResponse:
    text = consent.current(me.study)
    if text is None:
        return go_to(me, "study")
    if request.POST.get("action") in ("agree", "decline"):
        # Only the words that were on the screen can be agreed to.
        shown = request.POST.get("version") == str(text.number)
        agreed = request.POST.get("action") == "agree"
        if shown or not agreed:
            consent.answer(me, text, agreed=agreed)
        return go_to(me, "study" if shown and agreed else "consent")
    declined = consent.declined(me)
    completion = prolific.completion(me, Stop.CONSENT) if declined else None
    return page(
        request, "joining/consent.html", me, text=text, declined=declined, completion=completion
    )
