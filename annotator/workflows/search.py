"""Finding a study's items by their text and by what was said of them."""

import json
import re

from django.db.models import Q

from annotator.models import Study
from annotator.workflows.stored import Snapshot, dataset_of
from benchmark.items import Item
from benchmark.messages import plain
from benchmark.records import Identity
from benchmark.selection import Selection
from benchmark.text import printable, to_json


def find_items(study: Study, selection: Selection, words: str = "") -> list[Item]:
    labels = [label.name for label in study.scheme.measured]
    items = [item for item in dataset_of(study).items if selection.admits(item, labels)]
    if words := printable(words).strip():
        matching = _containing(study, words)
        items = [item for item in items if item.record.identity in matching]
    return items


def _containing(study: Study, words: str) -> set[Identity]:
    # The database narrows the search down. It sees JSON, though, whose keys must not match.
    stored = to_json(words)[1:-1]
    narrowed = Q(messages__icontains=stored)
    if not words.isascii():
        # SQLite's LIKE knows the case of ASCII letters only.
        narrowed = Q(messages__iregex=re.escape(stored))
    rows = Snapshot(study).transcripts.filter(narrowed | Q(prompt_id__icontains=words))
    return {
        Identity(*row[1:])
        for row in rows.values_list("messages", *Identity._fields).iterator()
        if words.casefold() in f"{row[1]}\n{_searchable(row[0])}".casefold()
    }


def _searchable(messages: str) -> str:
    parts = []
    for message in map(plain, json.loads(messages)):
        parts += [message["content"], message.get("reasoning", "")]
        parts += [" ".join(call["function"].values()) for call in message.get("tool_calls", ())]
    return "\n".join(parts)
