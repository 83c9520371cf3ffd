"""The report page, and its figures, tables and charts as files."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from annotator.models import Rater, Role
from annotator.views.access import member_view, page, whole_number
from annotator.views.downloads import attachment
from annotator.views.errors import refusal
from annotator.workflows import reports
from annotator.workflows.analysis import use_test_split
from annotator.workflows.stored import dataset_of
from benchmark.dataset import MOST_GROUPS_OFFERED
from benchmark.errors import InputError
from benchmark.figures.figure import Figure
from benchmark.figures.options import Options, check_options
from benchmark.figures.wording import subjects
from benchmark.report.charts import KINDS, charts_of
from benchmark.report.findings import findings_of
from benchmark.report.report import Report
from benchmark.selection import items_behind

_FILES = {
    "csv": ("csv", "text/csv"),
    "json": ("json", "application/json"),
    "html": ("html", "text/html"),
    "tex": ("latex", "text/x-tex"),
}


def _with_report(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass the view the report that the query asks for. A POST asks for it on the test split."""

    @wraps(view)
    def reporting(request: HttpRequest, me: Rater, **arguments: Any) -> HttpResponse:
        try:
            dataset = dataset_of(me.study)
            limits = [name for design in dataset.audits for name in design.where]
            usual = [name for name in (*limits, "condition", "model") if name in dataset.groupings]
            by = tuple(filter(None, request.GET.getlist("by", usual[:1])))
            judge = request.GET.get("judge") or next(iter(dataset.judges), "")
            check_options(dataset, Options(by, judge, request.method == "POST"))
            if many := [
                name
                for name in by
                if len(dataset.fields[name]) > MOST_GROUPS_OFFERED or name == "prompt_id"
            ]:
                raise InputError(
                    f"Groups by {many[0]} are so small that they would show single items' answers."
                )
            if request.method == "POST":
                use_test_split(me.study, "the report")
                dataset = dataset_of(me.study)
            # The judge that is looked at is left out, so that it cannot move people's rates.
            figures = reports.figures_of(dataset, Options(by, "", request.method == "POST"))
        except InputError as error:
            return refusal(request, 400, "There is no such report", str(error))
        number = whole_number(request.GET.get("subject"))
        chosen = next((x for n, x in enumerate(subjects(dataset.scheme)) if n == number), None)
        subject = chosen or findings_of(dataset, figures, judge).subject
        return view(request, me, Report(dataset, figures, judge, subject), by, **arguments)

    return reporting


@member_view(Role.RESEARCHER, "GET", "POST")
@_with_report
def report(request: HttpRequest, me: Rater, shown: Report, by: tuple[str, ...]) -> HttpResponse:
    items, on_test_split = reverse("items", args=[me.study.name]), request.method == "POST"

    def link(figure: Figure) -> str:
        selection = None if on_test_split else items_behind(figure)
        return f"{items}?{urlencode(selection.to_query())}" if selection else ""

    choices = subjects(shown.dataset.scheme)
    number = choices.index(shown.subject) if shown.subject else ""
    return page(
        request,
        "report/report.html",
        me,
        **reports.for_template(shown, link),
        subjects=choices,
        by=[*by, "", ""][:2],
        query=urlencode({"by": by or [""], "judge": shown.judge, "subject": number}, doseq=True),
        pictures=charts_of(shown),
        on_test_split=on_test_split,
    )


@member_view(Role.RESEARCHER, "GET", "POST")
@_with_report
def download(
    request: HttpRequest, me: Rater, shown: Report, by: object, ending: str
) -> HttpResponse:
    if ending not in _FILES:
        raise Http404
    name, kind = _FILES[ending]
    return attachment(reports.FORMATS[name](shown), f"{me.study.name}-report.{ending}", kind)


@member_view(Role.RESEARCHER)
@_with_report
def chart(
    request: HttpRequest, me: Rater, shown: Report, by: object, name: str, ending: str
) -> HttpResponse:
    found = [chart for chart in charts_of(shown) if chart.name == name]
    if not found or ending not in KINDS:
        raise Http404
    return attachment(found[0].render(ending), f"{me.study.name}-{name}.{ending}", KINDS[ending])
