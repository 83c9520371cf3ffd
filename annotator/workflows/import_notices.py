"""What a researcher should know of what an import adds."""

from collections import Counter

from annotator.workflows.import_plan import Plan
from benchmark.answers import looks_like_answers
from benchmark.dataset import field_values
from benchmark.errors import quoted
from benchmark.messages import ASSISTANT, SYSTEM, item_turns
from benchmark.records import PEOPLE
from benchmark.scheme import Scheme
from benchmark.text import counted


def notices_about(plan: Plan, scheme: Scheme) -> list[str]:
    notices = []
    unknown: Counter[str] = Counter()
    invalid: Counter[str] = Counter()
    for rating in plan.ratings:
        if rating.kind == "judge":
            said = [(scheme.find(name), name, value) for name, value in rating.answers.items()]
            unknown.update(name for label, name, _ in said if label is None)
            faulty = any(label and label.parse(value) is None for label, _, value in said)
            invalid[rating.rater] += faulty or rating.status == "invalid"
    notices += [
        f"The judge {judge} has {counted(count, 'rating')} outside the scheme, kept as invalid."
        for judge, count in invalid.items()
        if count
    ]
    if unknown:
        names = ", ".join(map(quoted, list(unknown)[:10]))
        notices.append(f"The scheme has no label {names}; judges' answers to it are kept, unused.")
    if hidden := "system" not in scheme.show and sum(SYSTEM in r.roles for r in plan.new):
        notices.append(
            f"System messages in {counted(hidden, 'transcript')} are hidden from raters. "
            "To show them, add `show: [system]` to the scheme."
        )
    if empty := sum(not item_turns(scheme, record.roles) for record in plan.new):
        notices.append(
            f"No text to rate in {counted(empty, 'transcript')}: "
            "they count in the figures, and are never drawn."
        )
    if silent := sum(bool(r.roles) and ASSISTANT not in r.roles for r in plan.new):
        notices.append(
            f"Check this: no reply in {counted(silent, 'transcript')}, so raters would rate the "
            "prompt. Name the reply's column with --map response=COLUMN."
        )
    notices += [
        f"Check this: {quoted(name)} looks like someone's answers, and is kept as meta."
        for name, values in field_values(plan.new[:200]).items()
        if looks_like_answers(scheme, name, values)
    ]
    people = [rating for rating in plan.ratings if rating.kind in PEOPLE]
    if any("meta" in rating.extra for rating in people):
        notices.append(
            "Columns that vary with the rater stay with each rating, and go into releases. "
            "If one could name a person, --ignore the column."
        )
    if any(rating.rater.startswith("rater-") for rating in people):
        notices.append(
            "People came in under pseudonyms. If one of them joins this study, link them under "
            "People, or they will count as two raters."
        )
    return notices
