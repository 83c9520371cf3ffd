"""The researcher's item browser, and one item with all that was said of it."""

from collections.abc import Mapping
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse

from annotator.models import Rater, Role
from annotator.views import adjudication as adjudication_page
from annotator.views.access import member_view, page
from annotator.views.conversation import bubbles
from annotator.views.item_filters import filters_for
from annotator.workflows import adjudication
from annotator.workflows.search import find_items
from annotator.workflows.stored import Snapshot, dataset_of
from benchmark.answers import INVALID, Codebook
from benchmark.items import STATES, Item, items_of
from benchmark.messages import plain
from benchmark.records import Record, latest
from benchmark.scheme import Scheme
from benchmark.selection import Selection

PAGE_SIZE = 40


def said(scheme: Scheme, reading: Mapping[str, Any], only: str = "") -> list[str]:
    """A rating in a few words: the flags that are ticked, and the other answers."""
    labels = [x for x in scheme.labels if x.name in reading and only in ("", x.name)]
    alone = len(scheme.measured) == 1 or bool(only)
    words = []
    for label in labels:
        answer = reading[label.name]
        text = "Invalid" if answer is INVALID else label.show(answer)
        if alone and label in scheme.measured:
            words.append(text)
        elif answer is not False:
            words.append(label.heading if answer is True else f"{label.heading}: {text}")
    flags = [reading[label.name] for label in labels if label.type == "flag"]
    none_applies = flags and not alone and all(answer is False for answer in flags)
    return ["None applies", *words] if none_applies else words


def _comparable(scheme: Scheme, reading: Mapping[str, Any], wanted: str) -> dict[str, Any]:
    """Beside gold, a judge's answers to what people were asked are enough."""
    return {k: v for k, v in reading.items() if k == wanted or scheme.by_name[k].ask != "judges"}


def _gold_of(item: Item) -> dict[str, Any]:
    return {name: gold.value for name, gold in item.gold.items()}


@member_view(Role.RESEARCHER)
def browse(request: HttpRequest, me: Rater) -> HttpResponse:
    study, words = me.study, request.GET.get("q", "")
    dataset = dataset_of(study)
    selection = Selection.from_query(request.GET.dict())
    listing = Paginator(find_items(study, selection, words), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    keys = [study.key_of(item.record.identity) for item in listing]
    found = Snapshot(study).records(Q(key__in=keys), text=True, ratings=False)
    messages = {record.identity: list(map(plain, record.messages)) for _, record in found}
    judge = selection.judge or next(iter(dataset.judges), "")
    rows = []
    for key, item in zip(keys, listing, strict=True):
        shown = bubbles(messages[item.record.identity], study.scheme.unit, item.turn)
        rows.append(
            {
                "key": key,
                "item": item,
                "state": STATES[item.state],
                "prompt": next((x["content"] for x in shown if x["role"] == "user"), ""),
                "reply": next((x["content"] for x in shown if x["rated"]), ""),
                "gold": said(study.scheme, _gold_of(item), selection.label),
                "judged": said(
                    study.scheme,
                    _comparable(study.scheme, item.judges.get(judge, {}), selection.label),
                    selection.label,
                ),
            }
        )
    return page(
        request,
        "items/browse.html",
        me,
        rows=rows,
        listing=listing,
        words=words,
        judge=judge,
        filters=filters_for(dataset, selection),
        filtered=bool(words or selection.to_query()),
    )


def rating_rows(codebook: Codebook, record: Record) -> list[dict[str, Any]]:
    counting = {id(rating) for rating in latest(record.ratings)}
    return [
        {
            "rating": rating,
            "status": rating.status.replace("_", " ").capitalize() * (rating.status != "rated"),
            "said": said(codebook.scheme, reading) if rating.status != "invalid" else [],
            "outside": {
                k: v for k, v in rating.answers.items() if reading.get(k, INVALID) is INVALID
            },
            "replaced": id(rating) not in counting,
        }
        for rating in record.ratings
        for reading in [codebook.read(rating)]
    ]


@member_view(Role.RESEARCHER)
def detail(request: HttpRequest, me: Rater, key: str) -> HttpResponse:
    study = me.study
    if not (found := Snapshot(study).record(key)):
        raise Http404
    record = found[1]
    items = []
    for item in items_of(study.codebook, record):
        reply = adjudication.reply_number(record.roles, item.turn)
        may_settle = adjudication.labels_to_settle(me, item)
        items.append(
            {
                "turn": item.turn,
                "state": STATES[item.state],
                "gold": [
                    (
                        label,
                        gold and label.show(gold.value),
                        gold and gold.basis,
                        label.name in item.tied,
                    )
                    for label in study.scheme.measured
                    if (gold := item.gold.get(label.name)) or label.name in item.tied
                ],
                "settle": adjudication_page.address(me, key, reply) if may_settle else "",
            }
        )
    return page(
        request,
        "items/detail.html",
        me,
        record=record,
        bubbles=bubbles(list(map(plain, record.messages)), study.scheme.unit, None),
        numbered=study.scheme.unit == "turn",
        items=items,
        ratings=rating_rows(study.codebook, record),
    )
