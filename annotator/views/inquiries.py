"""Raters' flags and questions."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.models import Inquiry, Rater, Role
from annotator.views.access import member_view
from annotator.views.conversation import blind_bubbles
from annotator.views.inputs import paged, whole_number
from annotator.views.responses import go_to, in_words, page
from annotator.workflows.desk import rating
from annotator.workflows.team import inquiries
from benchmark.errors import InputError

LONGEST = 10_000


@member_view(Role.RATER, "POST")
def ask(request: HttpRequest, me: Rater, pk: int) -> HttpResponse:
    task = rating.task_of(me, get_object_or_404(rating.assignments_of(me), pk=pk))
    if (turn := whole_number(request.GET.get("turn"))) not in task.reached:
        raise Http404
    try:
        inquiries.ask(
            me, task, turn, request.POST.get("kind", ""), request.POST.get("text", "")[:LONGEST]
        )
    except InputError as error:
        return in_words(error, 422)
    return in_words("Sent ✓", 200)


def _listed(
    request: HttpRequest, me: Rater, template: str, found: QuerySet[Inquiry]
) -> HttpResponse:
    listing = paged(request, found, 20)
    rows = [(x, blind_bubbles(me.study.scheme, x.transcript, x.turn)) for x in listing]
    return page(request, template, me, listing=listing, rows=rows)


@member_view(Role.RATER)
def mine(request: HttpRequest, me: Rater) -> HttpResponse:
    inquiries.mark_read(me)
    return _listed(
        request, me, "rating/asked.html", me.inquiries.select_related("transcript").order_by("-pk")
    )


@member_view(Role.RESEARCHER, "GET", "POST")
def inbox(request: HttpRequest, me: Rater) -> HttpResponse:
    found = inquiries.inquiries_of(me.study)
    if request.method == "POST":
        inquiry = get_object_or_404(found, pk=whole_number(request.POST.get("inquiry")))
        inquiries.answer(me, inquiry, request.POST.get("answer", "")[:LONGEST])
        return go_to(me, "inquiries")
    return _listed(request, me, "team/inquiries.html", found)
