"""The report page, and its figures as files."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from annotator.models import Rater, Role
from annotator.views.access import member_view, page, whole_number
from annotator.views.downloads import attachment
from annotator.views.errors import refusal
from annotator.workflows.stored import dataset_of
from benchmark.errors import InputError
from benchmark.report.figure import Figure, Figures
from benchmark.report.findings import Strong, findings_of, subjects
from benchmark.report.output import FORMATS, Report
from benchmark.report.rate_chart import rate_chart
from benchmark.report.tables import Cell, Size, Table, Tables, caution
from benchmark.report.wording import interval, point
from benchmark.selection import items_behind

_KINDS = {"csv": "text/csv", "json": "application/json"}


def _figures(me: Rater, by: list[str], judge: str) -> Figures:
    # Imported late: numpy and scipy would add to the start of every server.
    from benchmark.report.compute import Options, compute

    return compute(dataset_of(me.study), Options(by=by, judge=judge))


@member_view(Role.RESEARCHER)
def report(request: HttpRequest, me: Rater) -> HttpResponse:
    dataset = dataset_of(me.study)
    usual = [name for name in ("condition", "model") if name in dataset.groupings][:1]
    by = list(filter(None, request.GET.getlist("by", usual)))
    judge = request.GET.get("judge") or next(iter(dataset.judges), "")
    try:
        figures = _figures(me, by, judge)
    except InputError as error:
        return refusal(request, 400, "There is no such report", str(error))
    choices = subjects(dataset)
    chosen = dict(enumerate(choices)).get(whole_number(request.GET.get("subject")))  # type: ignore[arg-type]
    findings = findings_of(dataset, figures, judge, chosen)
    items = reverse("items", args=[me.study.name])
    return page(
        request,
        "report/report.html",
        me,
        dataset=dataset,
        findings=findings,
        lead=[(words, isinstance(words, Strong)) for words in findings.lead],
        chart=findings.subject and rate_chart(figures, findings.subject, judge),
        subjects=choices,
        by=[*by, "", ""][:2],
        judge=judge,
        query=urlencode({"by": by}, doseq=True),
        tables=[
            _drawn(table, items)
            for table in Tables(
                dataset, figures, findings.subject.label if findings.subject else None
            )
        ],
    )


def _drawn(table: Table, items: str) -> dict[str, Any]:
    notes = table.notes
    # A row with the same name as the one above goes on from it.
    rows = [
        (bool(above) and above[0] == row[0], [_cell(cell, notes, items) for cell in row])
        for above, row in zip([[], *table.rows], table.rows, strict=False)
    ]
    return {"table": table, "notes": notes, "rows": rows}


def _cell(cell: Cell, notes: list[str], items: str) -> dict[str, Any]:
    if not isinstance(cell, Figure | Size):
        return {"text": cell or ""}
    figure = cell.figure if isinstance(cell, Size) else cell
    count = figure.n if isinstance(cell, Size) else figure.value if type(figure.value) is int else 0
    selection = items_behind(figure) if count else None
    link = f"{items}?{urlencode(selection.to_query())}" if selection else ""
    if isinstance(cell, Size):
        return {"text": f"{figure.n:,}", "link": link}
    return {
        "text": point(figure),
        "range": interval(figure),
        "link": link,
        "note": notes.index(note) + 1 if (note := caution(figure)) else None,
        "about": f"n = {figure.n:,}; {figure.method}",
    }


@member_view(Role.RESEARCHER)
def download(request: HttpRequest, me: Rater, form: str) -> HttpResponse:
    if form not in _KINDS:
        raise Http404
    try:
        figures = _figures(me, request.GET.getlist("by"), "")
    except InputError as error:
        return refusal(request, 400, "There is no such report", str(error))
    content = FORMATS[form](Report.of(dataset_of(me.study), figures))
    return attachment(content, f"{me.study.name}-figures.{form}", _KINDS[form])
