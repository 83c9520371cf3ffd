"""A study's people, and invitations to join it."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotator.models import Rater, Role
from annotator.views.access import go_to, member_view, page, whole_number
from annotator.workflows import people as workflow
from annotator.workflows import tokens
from benchmark.errors import InputError
from benchmark.records import PEOPLE


class InvitationForm(forms.Form):
    role = forms.ChoiceField(
        choices=Role.choices,
        help_text="Adjudicators also settle ties. Researchers see everything, the judge included.",
    )
    uses = forms.IntegerField(
        label="People who can use the link",
        min_value=1,
        max_value=100_000,
        required=False,
        help_text="Leave it empty for no limit.",
    )


@member_view(Role.RESEARCHER, "GET", "POST")
def people(request: HttpRequest, me: Rater) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), ""
    if form.is_valid():
        path = tokens.invitation_path(me.study, **form.cleaned_data)
        link = (
            settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
        )
    firsts = Q(ratings__revision=1, ratings__basis="")
    raters = me.study.raters.filter(kind__in=PEOPLE).order_by("-role", "name")
    return page(
        request,
        "people/list.html",
        me,
        form=form,
        link=link,
        local_only=request.get_host().startswith(("127.", "localhost", "[::1]"))
        and not settings.PUBLIC_URL,
        raters=raters.annotate(items=Count("ratings", firsts)),
        roles=Role.choices,
        imported=raters.filter(user=None, kind="human"),
        invitations=tokens.live(tokens.Purpose.INVITATION).filter(study=me.study).order_by("-pk"),
    )


@member_view(Role.RESEARCHER, "POST")
def change_role(request: HttpRequest, me: Rater, pk: int) -> HttpResponse:
    rater = get_object_or_404(me.study.raters.exclude(user=None), pk=pk)
    role = request.POST.get("role")
    imported = me.study.raters.filter(user=None, kind="human")
    try:
        if earlier := imported.filter(pk=whole_number(request.POST.get("same_as")) or 0).first():
            workflow.link(rater, earlier)
            messages.success(request, f"{rater.name} now rates as {earlier.name}.")
            return go_to(me, "people")
        if role in ("", *Role.values):
            workflow.change_role(rater, role or "")
            messages.success(request, f"{rater.name}: {role or 'removed from the study'}.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("home") if rater == me and not rater.is_researcher else go_to(me, "people")


@member_view(Role.RESEARCHER, "POST")
def revoke(request: HttpRequest, me: Rater, pk: int) -> HttpResponse:
    me.study.invitations.filter(pk=pk).delete()
    return go_to(me, "people")
