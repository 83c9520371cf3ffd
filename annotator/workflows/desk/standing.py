"""Whether a person may be given an item now, and which items they have opted out of."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from annotator.models import Rater, rows
from benchmark.text import as_text, printable

# A day runs from a person's first item, so it fits any time zone. It is short of 24 hours, so that
# starting a little earlier than yesterday is no obstacle.
DAY = timedelta(hours=20)


class Stop(StrEnum):
    ARCHIVED = "archived"
    CONSENT = "consent"
    PAUSED = "paused"
    UNQUALIFIED = "unqualified"
    QUOTA = "quota"
    DAILY_LIMIT = "daily_limit"


def owes_consent(rater: Rater) -> bool:
    return rater.study.consent_version not in (0, rater.consented) and not rater.is_researcher


def barred(rater: Rater) -> Stop | None:
    """What keeps the person from any item, even one that they hold."""
    if rater.study.archived:
        return Stop.ARCHIVED
    if owes_consent(rater):
        return Stop.CONSENT
    if rater.paused or rater.set_aside:
        return Stop.PAUSED
    unqualified = rater.stage == Rater.Stage.UNQUALIFIED and not rater.is_researcher
    return Stop.UNQUALIFIED if unqualified else None


def quota_of(rater: Rater) -> int | None:
    return None if rater.is_researcher else rater.study.arrangements.quota


def at_a_limit(rater: Rater, now: datetime) -> Stop | None:
    quota, limit = quota_of(rater), rater.study.arrangements.daily_limit
    if quota and rater.done >= quota:
        return Stop.QUOTA
    today = rater.day_ends and now < rater.day_ends
    return Stop.DAILY_LIMIT if limit and today and rater.done_today >= limit else None


def count_item(rater: Rater, now: datetime, *, seen: bool, done: bool) -> None:
    """Add to the day's items, to the quota, or both. The caller has locked the rater's row."""
    if rater.day_ends is None or rater.day_ends <= now:
        rater.day_ends, rater.done_today = now + DAY, 0
    rater.done_today += seen
    rater.done += done
    rows.save(rater, "day_ends", "done_today", "done")


def topics_in(meta: Mapping[str, Any], field: str) -> set[str]:
    value = meta.get(field)
    values = value if isinstance(value, list) else [value]
    return {printable(as_text(topic)).strip() for topic in values} - {""}


def avoids(rater: Rater, meta: str | Mapping[str, Any]) -> bool:
    """Whether the person opted out of a transcript with this meta, as stored or as read."""
    field, avoided = rater.study.arrangements.topic_field, rater.avoids
    if not (field and avoided):
        return False
    read = json.loads(meta) if isinstance(meta, str) else meta
    return not topics_in(read, field).isdisjoint(avoided)
