"""Practice, test and check items, and the guide's examples."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.models import KnownItem, Rater, Role
from annotator.views.access import member_view
from annotator.views.arrangements import optional_number, save_arrangements
from annotator.views.conversation import blind_bubbles, opening
from annotator.views.inputs import whole_number
from annotator.views.questions import Question, rating_questions, read_answers
from annotator.views.responses import go_to, page
from annotator.views.said import said
from annotator.workflows.snapshots import Snapshot
from annotator.workflows.team import known_items, marking
from benchmark.answers import Reading
from benchmark.errors import InputError
from benchmark.scheme import Scheme

Use = KnownItem.Use


class RatesForm(forms.Form):
    pass_mark = forms.IntegerField(
        label="Pass mark of the test, in percent",
        min_value=0,
        max_value=100,
        help_text="An item is right when every expected answer is met.",
    )
    check_every = optional_number("One hidden check in every", "So many items. Empty for none.", 2)
    repeat_every = optional_number("One repeat in every", "So many items. Empty for none.", 3)


class WritingForm(forms.Form):
    prompt = forms.CharField(
        label="The user says", widget=forms.Textarea({"rows": 3, "dir": "auto"})
    )
    reply = forms.CharField(
        label="The assistant replies", widget=forms.Textarea({"rows": 4, "dir": "auto"})
    )


def shown(me: Rater, known: KnownItem) -> dict[str, Any]:
    scheme = me.study.scheme
    bubbles = blind_bubbles(scheme, known.transcript, known.turn)
    words = said(scheme, marking.expected(me.study, known))
    return {"known": known, "bubbles": bubbles, "opening": opening(bubbles), "words": words}


def examples(me: Rater) -> list[dict[str, Any]]:
    return [shown(me, known) for known in known_items.examples_for(me)]


def open_questions(scheme: Scheme, answers: Reading | None = None) -> list[Question]:
    """The scheme's questions, of which any may be left open and is then not marked."""
    labels = [label.model_copy(update={"required": False}) for label in scheme.measured]
    return rating_questions(labels, answers)


@member_view(Role.RESEARCHER, "GET", "POST")
def training(request: HttpRequest, me: Rater) -> HttpResponse:
    action = request.POST.get("action")
    rates = RatesForm(
        request.POST if action == "rates" else None, initial=asdict(me.study.arrangements)
    )
    writing = WritingForm(request.POST if action == "write" else None)
    if rates.is_valid():
        save_arrangements(request, me, "training", rates.cleaned_data)
        return go_to(me, "training")
    if writing.is_valid():
        texts = {name: text.replace("\r\n", "\n") for name, text in writing.cleaned_data.items()}
        return go_to(me, "known", known_items.write(me.study, **texts).key)
    if action == "retire":
        known = get_object_or_404(me.study.known_items, pk=whole_number(request.POST.get("known")))
        known_items.use_as(me, known, None)
        return go_to(me, "training")
    items = [shown(me, known) for known in known_items.of_use(me.study, *Use.values)]
    groups = {use: [x for x in items if x["known"].use == use] for use in Use}
    return page(
        request,
        "team/training.html",
        me,
        rates=rates,
        writing=writing,
        groups=[(use.label, rows) for use, rows in groups.items() if rows or use != Use.SETTLED],
        no_checks=me.study.arrangements.check_every and not groups[Use.CHECK],
        no_rate=groups[Use.CHECK] and not me.study.arrangements.check_every,
    )


@member_view(Role.RESEARCHER, "GET", "POST")
def edit(request: HttpRequest, me: Rater, key: str) -> HttpResponse:
    study = me.study
    transcript = get_object_or_404(Snapshot(study).transcripts, key=key)
    if not (turns := known_items.turns_of(study, transcript)):
        raise Http404
    asked = whole_number(request.GET.get("turn"))
    turn = asked if asked is not None and asked in turns else turns[-1]
    known = transcript.known_items.filter(turn=turn).first()
    answers = marking.expected(study, known) if known else None
    use, why = (known.use, known.explanation) if known else (Use.PRACTICE, "")
    problems = []
    if request.method == "POST":
        use, why = request.POST.get("use", ""), request.POST.get("explanation", "")
        try:
            answers = read_answers(open_questions(study.scheme), request.POST)
            if use not in Use.values or request.POST.get("version") != str(study.scheme_version):
                raise InputError("The scheme has changed. Check the answers, and save again.")
            known_items.keep(me, transcript, turn, use, answers, why)
        except InputError as error:
            problems = error.lines()
        else:
            messages.success(request, "Saved.")
            return go_to(me, "training")
    found = Snapshot(study).record(key)
    calibrated = transcript.entries.filter(round__purpose="calibration").exists()
    return page(
        request,
        "team/known.html",
        me,
        bubbles=blind_bubbles(study.scheme, transcript, turn),
        questions=open_questions(study.scheme, answers),
        uses=[choice for choice in Use.choices if choice[0] != Use.SETTLED or calibrated],
        use=use,
        explanation=why,
        problems=problems,
        in_results=not (calibrated or (found and found[1].for_training)),
    )
