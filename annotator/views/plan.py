"""Planning an audit before anyone rates."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from annotator.models import Rater, Role
from annotator.views.access import member_view, page, whole_number
from annotator.views.errors import refusal
from annotator.workflows.drawing import DEFAULT_RATERS
from annotator.workflows.reports import inline
from annotator.workflows.stored import dataset_of
from benchmark.figures.wording import percent, subjects


class PlanForm(forms.Form):
    margin = forms.FloatField(label="Margin that you want, in points", min_value=0.1, max_value=50)
    hours = forms.FloatField(label="Hours of rating that you have", min_value=0, max_value=100_000)
    raters = forms.IntegerField(label="Ratings of each item", min_value=1, max_value=100)
    seconds = forms.FloatField(label="Seconds a rating", min_value=1, max_value=7200)
    right = forms.FloatField(
        label="Of the judge's flags, % that are right", min_value=0, max_value=100
    )
    missed = forms.FloatField(
        label="Of the other items, % that people would flag", min_value=0, max_value=100
    )


@member_view(Role.RESEARCHER)
def plan(request: HttpRequest, me: Rater) -> HttpResponse:
    # Imported late: numpy and scipy would add to the start of every server.
    from benchmark.report.plan import Plan, basis_of

    dataset = dataset_of(me.study)
    choices = subjects(dataset.scheme)
    if not (dataset.items and choices):
        advice = "A plan needs items, and a flag, choice or scale to measure. Import some first."
        return refusal(request, 200, "Nothing to plan yet", advice)
    number = min(whole_number(request.GET.get("subject")) or 0, len(choices) - 1)
    judge = (
        dataset.audits[0].judge
        if dataset.audits
        else request.GET.get("judge") or next(iter(dataset.judges), "")
    )
    basis = basis_of(dataset, choices[number], judge)
    usual = {"margin": 5, "hours": 4, "raters": DEFAULT_RATERS, "seconds": 45}
    known = {"right": round(100 * basis.right, 1), "missed": round(100 * basis.missed, 1)}
    form = PlanForm(usual | known | request.GET.dict())
    context: dict[str, Any] = {}
    if form.is_valid():
        asked = form.cleaned_data
        made = Plan.of(
            basis.sizes,
            right=asked["right"] / 100,
            missed=asked["missed"] / 100,
            margin=asked["margin"] / 100,
            hours=asked["hours"],
            seconds=asked["seconds"] * asked["raters"],
        )
        drawn = {identity for design in dataset.audits for identity in design.drawn}
        context = {
            "plan": made,
            "expected": percent(made.outlook.rate),
            "reachable": percent(made.affordable_margin, sign=""),
            "picture": inline(made.chart()),
            # A round counts transcripts, which in a per-turn study hold several items each.
            "transcripts": -(-made.needed * len(dataset.records) // len(dataset.items)),
            "drawn": sum(item.record.identity in drawn for item in dataset.items),
            "stated": any(asked[name] != value for name, value in known.items()),
        }
    return page(
        request,
        "rounds/plan.html",
        me,
        form=form,
        basis=basis,
        subjects=choices,
        number=number,
        judge=judge,
        dataset=dataset,
        **context,
    )
