"""Who may open a page, and how every page is rendered."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotator.models import Rater
from annotator.workflows.people import member_of
from benchmark.text import printable

View = Callable[..., HttpResponseBase]


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def user_view(*methods: str) -> Callable[[View], View]:
    """A page for anyone who is signed in. It is passed their account."""

    def decorate(view: View) -> View:
        @never_cache
        @require_http_methods(list(methods or ["GET"]))
        @wraps(view)
        def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if isinstance(request.user, User):
                return view(request, request.user, **arguments)
            # A redirect would swap the sign-in page in over the rater's answers.
            if is_htmx(request):
                return HttpResponse(status=401)
            return redirect_to_login(request.get_full_path())

        return checked

    return decorate


def member_view(role: str, *methods: str) -> Callable[[View], View]:
    """A page for a study's members of this role or a higher one. It is passed the member."""

    def decorate(view: View) -> View:
        @user_view(*methods)
        @wraps(view)
        def checked(
            request: HttpRequest, user: User, study: str, **arguments: Any
        ) -> HttpResponseBase:
            member = member_of(user, study)
            if member is None:
                raise Http404
            if not member.has_role(role):
                raise PermissionDenied
            return view(request, member, **arguments)

        return checked

    return decorate


def page(
    request: HttpRequest,
    template: str,
    me: Rater | None = None,
    *,
    status: int = 200,
    **context: Any,
) -> HttpResponse:
    context |= {"me": me, "study": me and me.study}
    return HttpResponse(printable(render_to_string(template, context, request)), status=status)


def go_to(me: Rater, route: str, *arguments: object) -> HttpResponse:
    return redirect(route, me.study.name, *arguments)


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 10 else None
