"""Drawing a round, and following it."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.models import Rater, Role
from annotator.views.access import go_to, member_view, page, whole_number
from annotator.workflows import rounds as workflow
from annotator.workflows.stored import dataset_of
from benchmark.dataset import Dataset
from benchmark.errors import InputError
from benchmark.text import counted, to_json


class RoundForm(forms.Form):
    size = forms.IntegerField(
        label="Transcripts",
        min_value=1,
        required=False,
        help_text="Leave it empty to draw them all.",
    )
    raters = forms.IntegerField(
        label="Ratings of each",
        min_value=1,
        initial=workflow.DEFAULT_RATERS,
        help_text="From different people. Agreement needs two; three leave fewer ties.",
    )
    per = forms.ChoiceField(label="That many for each", required=False)
    where = forms.ChoiceField(label="Only from", required=False)
    seed = forms.IntegerField(required=False, help_text="The same seed gives the same order.")
    hold_minutes = forms.FloatField(
        label="Hold, in minutes",
        initial=int(workflow.DEFAULT_HOLD_MINUTES),
        help_text="How long an opened item is kept for its rater.",
    )

    def __init__(self, dataset: Dataset, data: Any) -> None:
        super().__init__(data)
        per: Any = self.fields["per"]
        where: Any = self.fields["where"]
        per.choices = [("", "No groups"), *((name, name) for name in dataset.groupings)]
        where.choices = [("", "All transcripts")] + [
            (name, [(to_json({name: value}), f"{name}: {value or '(none)'}") for value in values])
            for name, values in dataset.groupings.items()
        ]

    def clean_where(self) -> Any:
        return json.loads(self.cleaned_data["where"] or "{}")


@member_view(Role.RESEARCHER, "GET", "POST")
def rounds(request: HttpRequest, me: Rater) -> HttpResponse:
    form = RoundForm(dataset_of(me.study), request.POST or None)
    problems = []
    if form.is_valid():
        try:
            drawn = workflow.draw_round(me.study, **form.cleaned_data)
        except InputError as error:
            problems = error.lines()
        else:
            size = counted(drawn.drawn, "transcript")
            messages.success(request, f"Round {drawn.number} is open, with {size}.")
            return go_to(me, "study")
    progress = [
        workflow.progress_of(drawn) for drawn in workflow.rounds_of(me.study) if drawn.drawn
    ]
    return page(request, "rounds/list.html", me, form=form, problems=problems, rounds=progress)


@member_view(Role.RESEARCHER, "GET", "POST")
def detail(request: HttpRequest, me: Rater, number: int) -> HttpResponse:
    drawn = get_object_or_404(workflow.rounds_of(me.study), number=number)
    if action := request.POST.get("action"):
        if action == "offer":
            position = whole_number(request.POST.get("position"))
            workflow.offer_again(get_object_or_404(drawn.entries, position=position))
        else:
            workflow.set_paused(drawn, action == "pause")
        return go_to(me, "round", number)
    return page(
        request,
        "rounds/detail.html",
        me,
        progress=workflow.progress_of(drawn),
        where=json.loads(drawn.where),
        listing=Paginator(workflow.skipped_entries(drawn), 50).get_page(request.GET.get("page")),
    )
