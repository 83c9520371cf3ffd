"""What was said of an item, in a few words, for researchers' pages."""

from collections.abc import Mapping
from typing import Any

from benchmark.answers import INVALID, Codebook
from benchmark.records import Record, latest
from benchmark.scheme import Scheme

_MARKS = {
    "review": "review",
    "exposed": "after seeing the judge: makes no gold",
    "correction": "a correction",
    "late": "after the draw",
}


def said(scheme: Scheme, reading: Mapping[str, Any], only: str = "") -> list[str]:
    """The flags that are ticked, and the other answers."""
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


def rating_rows(codebook: Codebook, record: Record) -> list[dict[str, Any]]:
    blind = [rating for rating in record.ratings if rating.mark != "exposed"]
    counting = {id(rating) for rating in (*latest(blind), *latest(record.ratings))}
    return [
        {
            "rating": rating,
            "mark": _MARKS.get(rating.mark or ""),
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
