"""The guide, and the scheme's editor with the form that it makes."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.models import Rater, Role
from annotator.views.access import member_view
from annotator.views.known_items import examples
from annotator.views.questions import rating_questions
from annotator.views.responses import attachment, go_to, page
from annotator.workflows import studies
from annotator.workflows.draws import drawing, rerating
from benchmark.answers import Codebook
from benchmark.errors import InputError
from benchmark.formats.files import Source
from benchmark.scheme_files import find_scheme, parse_scheme, shipped_schemes


@member_view(Role.RATER)
def guide(request: HttpRequest, me: Rater) -> HttpResponse:
    return page(request, "schemes/guide.html", me, scheme=me.study.scheme, examples=examples(me))


def _posted_text(request: HttpRequest) -> str:
    return request.POST.get("text", "").replace("\r\n", "\n")


def _preview(me: Rater, text: str) -> dict[str, Any]:
    try:
        file = parse_scheme(text)
    except InputError as error:
        return {"problems": error.lines()}
    return {
        "scheme": file.scheme,
        "questions": rating_questions(file.scheme.labels, scheme=file.scheme),
        "unasked": [label for label in file.scheme.labels if not label.asked_of_people],
        "changes": Codebook((me.study.scheme, file.scheme)).changes(1, 2),
        "warnings": studies.scheme_warnings(me.study, file),
    }


@member_view(Role.RESEARCHER, "POST", archived=True)
def preview(request: HttpRequest, me: Rater) -> HttpResponse:
    return page(request, "schemes/preview.html", me, **_preview(me, _posted_text(request)))


@member_view(Role.RESEARCHER, "GET", "POST")
def edit(request: HttpRequest, me: Rater) -> HttpResponse:
    stored = me.study.scheme_files[-1].text
    text = stored
    refused: dict[str, Any] = {}
    try:
        if file := request.FILES.get("file"):
            text = Source(file.name or "scheme", file.read()).text()
        elif (shipped := request.GET.get("start")) in shipped_schemes():
            text = find_scheme(shipped or "").text
        elif "text" in request.POST:
            text = _posted_text(request)
            changed = studies.add_scheme_version(me.study, parse_scheme(text), me)
            state = "Saved as" if changed else "Unchanged, at"
            messages.success(request, f"{state} version {me.study.scheme_version}.")
            offer = changed and rerating.outdated(me.study).exists()
            return go_to(me, "scheme-changes") if offer else go_to(me, "scheme")
    except InputError as error:
        refused = {"problems": error.lines()}
    return page(
        request,
        "schemes/edit.html",
        me,
        text=text,
        unsaved=text != stored,
        shipped=list(shipped_schemes()),
        versions=me.study.scheme_versions.order_by("-number"),
        **_preview(me, text) | refused,
    )


@member_view(Role.RESEARCHER)
def download(request: HttpRequest, me: Rater, number: int) -> HttpResponse:
    version = get_object_or_404(me.study.scheme_versions, number=number)
    return attachment(version.text, f"{me.study.name}-scheme-{number}.yaml", "application/yaml")


@member_view(Role.RATER)
def changes(request: HttpRequest, me: Rater) -> HttpResponse:
    study = me.study
    versions = [
        (
            version,
            [
                x
                for x in study.codebook.changes(version.number - 1, version.number)
                if x.for_raters or me.is_researcher
            ],
        )
        for version in study.scheme_versions.filter(number__gt=1).order_by("-number")
    ]
    last = study.rounds.filter(purpose="audit", raters__gt=0).order_by("number").last()
    return page(
        request,
        "schemes/changes.html",
        me,
        versions=versions,
        outdated=me.is_researcher and rerating.outdated(study).count(),
        since=rerating.outdating_version(study),
        raters=last.raters if last else drawing.DEFAULT_RATERS,
    )
