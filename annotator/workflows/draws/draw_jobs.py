"""Draws that a page asks for: made at once in a small study, and by a job in a large one."""

from collections.abc import Callable
from typing import Any

from django.db.models import Max

from annotator.models import Job, Rater, Round, Study
from annotator.workflows import jobs
from annotator.workflows.draws import calibration, drawing, rerating, reviews
from annotator.workflows.draws.rounds import rounds_of
from annotator.workflows.large import is_large, without_collector
from benchmark.selection import Selection
from benchmark.text import counted, digest


def _review(study: Study, query: dict[str, str], words: str, **design: Any) -> Round:
    return reviews.draw_review(study, Selection.from_query(query), words, **design)


def _enlarge(study: Study, number: int, size: int, by: Rater, **more: Any) -> Round:
    return drawing.enlarge(rounds_of(study).get(number=number), size, by, more.get("watch"))


_WAYS: dict[str, tuple[str, Callable[..., Round]]] = {
    "audit": ("Draw an audit", drawing.draw_round),
    "review": ("Draw a review", _review),
    "calibration": ("Draw a calibration", calibration.draw_calibration),
    "rerating": ("Draw the items to rate again", rerating.draw_rerating),
    "enlargement": ("Enlarge a round", _enlarge),
}


def draw(by: Rater, way: str, **design: Any) -> Round | Job:
    study, (title, make) = by.study, _WAYS[way]
    if not is_large(study):
        return make(study, by=by, **design)
    # The same for a double click, and for a job that is taken up again after it had published.
    last = rounds_of(study).aggregate(last=Max("number"))["last"]
    uid = digest([study.salt, last, way, design])[:24]
    return jobs.enqueue(study, "draw", title, way=way, by=by.pk, uid=uid, design=design)


def carry_out(
    study: Study, watch: jobs.Watch, *, way: str, by: int, uid: str, design: dict[str, Any]
) -> str:
    made = design if way == "enlargement" else {"uid": uid}
    if not (drawn := rounds_of(study).filter(**made).first()):
        who = study.raters.filter(pk=by).first()
        with without_collector():
            drawn = _WAYS[way][1](study, by=who, uid=uid, watch=watch, **design)
    return opened(drawn)


def opened(drawn: Round) -> str:
    return f"Round {drawn.number} is open, with {counted(drawn.drawn, 'transcript')}."
