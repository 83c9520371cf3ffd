"""Drawing a round, and following it."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.models import Job, Population, Rater, Role, Study
from annotator.views.access import member_view
from annotator.views.inputs import paged, whole_number
from annotator.views.responses import go_to, page
from annotator.views.waiting import may_wait
from annotator.workflows.draws import calibration, draw_jobs, drawing, reviews
from annotator.workflows.draws import rounds as workflow
from annotator.workflows.reporting.catalogs import catalog_of
from benchmark.errors import InputError
from benchmark.text import to_json


def group_choices(fields: Mapping[str, list[str]]) -> list[Any]:
    return [
        (name, [(to_json({name: value}), f"{name}: {value or '(none)'}") for value in values])
        for name, values in fields.items()
    ]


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
        initial=drawing.DEFAULT_RATERS,
        help_text="From different people. Agreement needs two; three leave fewer ties.",
    )


class AuditForm(RoundForm):
    per = forms.ChoiceField(label="That many for each", required=False)
    same_prompts = forms.BooleanField(
        label="The same prompts under every model and condition",
        required=False,
        help_text="The size then counts prompts. It makes comparisons sharper.",
    )
    where = forms.ChoiceField(label="Only from", required=False)
    judge = forms.ChoiceField(
        required=False, help_text="Its answers sharpen the rates of every audit."
    )
    seed = forms.IntegerField(required=False, help_text="The same seed gives the same order.")
    hold_minutes = forms.FloatField(
        label="Hold, in minutes",
        initial=int(drawing.DEFAULT_HOLD_MINUTES),
        help_text="How long an opened item is kept for its rater.",
    )

    def __init__(self, study: Study, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        catalog = catalog_of(study)
        groupings = {k: v for k, v in catalog.groupings.items() if k in catalog.stored_fields}
        audited = workflow.rounds_of(study).filter(purpose="audit", drawn__gt=0).exists()
        fields: Any = self.fields
        fields["per"].choices = [("", "No groups"), *((name, name) for name in groupings)]
        fields["where"].choices = [("", "All transcripts"), *group_choices(groupings)]
        fields["judge"].choices = [(name, name) for name in catalog.judges]
        if audited or len(catalog.judges) < 2:
            del fields["judge"]

    def clean_where(self) -> Any:
        return json.loads(self.cleaned_data["where"] or "{}")


class ReviewForm(RoundForm):
    reason = forms.ChoiceField(
        label="Pick the items on which", choices=reviews.REASONS, required=False
    )
    field_order = ["reason"]


class CalibrationForm(forms.Form):
    size = forms.IntegerField(
        label="Transcripts", min_value=1, max_value=calibration.MOST_ITEMS, initial=5
    )
    source = forms.ChoiceField(label="Drawn by lot from", choices=calibration.SOURCES)


@member_view(Role.RESEARCHER, "GET", "POST")
@may_wait
def rounds(request: HttpRequest, me: Rater) -> HttpResponse:
    action = request.POST.get("action")
    audit = AuditForm(me.study, None if action else request.POST or None, request.GET.dict())
    review = ReviewForm(request.POST if action == "review" else None, auto_id="review_%s")
    practising = CalibrationForm(
        request.POST if action == "calibration" else None, auto_id="calibration_%s"
    )
    try:
        if practising.is_valid():
            return _draw(request, me, "calibration", **practising.cleaned_data)
        if action == "again":
            return _draw(
                request, me, "rerating", raters=whole_number(request.POST.get("raters")) or 0
            )
        if audit.is_valid():
            return _draw(request, me, "audit", **audit.cleaned_data)
        if review.is_valid():
            # From the item browser, the query holds its filters.
            reason = review.cleaned_data.pop("reason")
            query = {"said": reason} if reason else request.GET.dict()
            words = request.GET.get("q", "")
            return _draw(request, me, "review", query=query, words=words, **review.cleaned_data)
    except InputError as error:
        messages.error(request, str(error))
    progress = [
        workflow.progress_of(drawn) for drawn in workflow.rounds_of(me.study) if drawn.drawn
    ]
    return page(
        request,
        "rounds/list.html",
        me,
        audit=audit,
        review=review,
        calibration=practising,
        rounds=progress,
    )


def _draw(request: HttpRequest, me: Rater, way: str, **design: Any) -> HttpResponse:
    made = draw_jobs.draw(me, way, **design)
    if isinstance(made, Job):
        return go_to(me, "job", made.pk)
    messages.success(request, draw_jobs.opened(made))
    return go_to(me, "study")


@member_view(Role.RESEARCHER, "GET", "POST")
def detail(request: HttpRequest, me: Rater, number: int) -> HttpResponse:
    drawn = get_object_or_404(workflow.rounds_of(me.study), number=number)
    if action := request.POST.get("action"):
        if action == "offer":
            position = whole_number(request.POST.get("position"))
            workflow.offer_again(get_object_or_404(drawn.entries, position=position))
        elif action == "enlarge":
            try:
                size = whole_number(request.POST.get("size")) or 0
                made = draw_jobs.draw(me, "enlargement", number=number, size=size)
                if isinstance(made, Job):
                    return go_to(me, "job", made.pk)
            except InputError as error:
                messages.error(request, str(error))
        else:
            workflow.set_paused(drawn, action == "pause", me)
        return go_to(me, "round", number)
    return page(
        request,
        "rounds/detail.html",
        me,
        progress=workflow.progress_of(drawn),
        where=json.loads(drawn.where),
        enlarged_from=json.loads(drawn.enlarged_from),
        can_grow=Population.objects.filter(round=drawn).exclude(undrawn="[]").exists(),
        listing=paged(request, workflow.skipped_entries(drawn), 50),
    )
