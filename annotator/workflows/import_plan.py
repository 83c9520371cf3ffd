"""What an import would add to a study, and what in it conflicts with what is stored."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from django.db.models import Q

from annotator.models import Study
from annotator.workflows.batches import chunks
from annotator.workflows.stored import Snapshot
from benchmark.errors import InputError, quoted, raise_any
from benchmark.formats.reading import Loaded
from benchmark.merging import Joiner, Repeats, check_record
from benchmark.messages import SYSTEM, item_turns
from benchmark.records import Identity, Rating, Record
from benchmark.rounds import RoundDesign
from benchmark.scheme import Scheme
from benchmark.text import counted, listed


@dataclass
class Plan:
    new: list[Record] = field(default_factory=list)
    # For stored transcripts, by id: their new ratings, and those that gain text or meta.
    added: dict[int, Sequence[Rating]] = field(default_factory=dict)
    filled_in: dict[int, Record] = field(default_factory=dict)
    rounds: list[RoundDesign] = field(default_factory=list)
    # The incoming records whose transcripts the study has already.
    matched: list[Record] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def ratings(self) -> list[Rating]:
        groups = [*(record.ratings for record in self.new), *self.added.values()]
        return [rating for ratings in groups for rating in ratings]

    @property
    def changes_nothing(self) -> bool:
        return not (self.new or self.added or self.filled_in or self.rounds)

    @property
    def summary(self) -> str:
        if self.changes_nothing:
            return f"nothing new ({counted(len(self.matched), 'transcript')} already there)"
        kinds = Counter(rating.kind for rating in self.ratings)
        parts = [counted(len(self.new), "new transcript")] if self.new else []
        parts += [counted(count, f"{kind} rating") for kind, count in kinds.items()]
        if self.filled_in:
            parts.append(f"text or meta for {counted(len(self.filled_in), 'stored transcript')}")
        if self.rounds:
            parts.append(counted(len(self.rounds), "round"))
        return listed(parts)


def plan_import(
    study: Study | None,
    loaded: Loaded,
    designs: Sequence[RoundDesign],
    repeats: Repeats,
    beat: Callable[[], None] = lambda: None,
) -> Plan:
    plan = Plan()
    snapshot = Snapshot(study) if study else None
    incoming = _with_the_studys_rounds(plan, snapshot, loaded.records, designs)
    if snapshot is None:
        plan.new = incoming
        return plan
    incoming = _with_the_studys_names(snapshot.study, incoming)
    incoming = _matched(plan, snapshot, incoming, loaded.unstated)
    codebook = snapshot.study.codebook
    joiner = Joiner(codebook, repeats)
    queued = {drawn.number for drawn in snapshot.rounds.values() if drawn.drawn}
    for chunk in chunks(incoming):
        beat()
        keys = [snapshot.study.key_of(record.identity) for record in chunk]
        stored = {r.identity: (pk, r) for pk, r in snapshot.records(Q(key__in=keys), text=True)}
        for record in chunk:
            if record.identity not in stored:
                plan.new.append(record)
                continue
            pk, known = stored[record.identity]
            joined = joiner.join(known, record)
            plan.matched.append(record)
            if added := joined.ratings[len(known.ratings) :]:
                plan.added[pk] = added
            if replace(joined, ratings=known.ratings) != known:
                plan.filled_in[pk] = joined
            if bool(record.roles) != bool(known.roles):
                # Only now can the ratings' turns be checked against the messages.
                try:
                    check_record(codebook, joined)
                except InputError as error:
                    joiner.conflicts += error.problems
            joiner.conflicts += [
                f"{rating.place}: round {rating.round} is already in this study, without this "
                "rating. Import a later release of a study into a new one."
                for rating in added
                if rating.round in queued
            ]
    raise_any(joiner.conflicts)
    return plan


def _with_the_studys_rounds(
    plan: Plan,
    snapshot: Snapshot | None,
    incoming: Sequence[Record],
    designs: Sequence[RoundDesign],
) -> list[Record]:
    """Number the files' rounds after the study's own, or as before if they are known."""
    by_label: dict[int | str, RoundDesign] = {design.number: design for design in designs}
    for rating in (rating for record in incoming for rating in record.ratings):
        if rating.round is not None and rating.round not in by_label:
            by_label[rating.round] = RoundDesign(0, f"file:{rating.round}", rating.wanted or 0, 0)
    stored = {r.uid: r.number for r in snapshot.rounds.values()} if snapshot else {}
    numbers: dict[int | str | None, int | None] = {None: None}
    for label in sorted(by_label, key=lambda label: (isinstance(label, str), label)):
        design = by_label[label]
        if design.uid not in stored:
            stored[design.uid] = max(stored.values(), default=0) + 1
            plan.rounds.append(replace(design, number=stored[design.uid]))
        numbers[label] = stored[design.uid]
    if all(label == number for label, number in numbers.items()):
        return list(incoming)
    return [
        replace(record, ratings=[replace(r, round=numbers[r.round]) for r in record.ratings])
        for record in incoming
    ]


def _with_the_studys_names(study: Study, incoming: list[Record]) -> list[Record]:
    """A study knows its own people again by their pseudonyms."""
    raters = list(study.raters.all())
    names = {rater.pseudonym: rater.name for rater in raters if rater.pseudonym != rater.name}
    kinds = {rater.name: rater.kind for rater in raters}
    first = {(r.rater, r.kind): r for record in reversed(incoming) for r in record.ratings}
    raise_any(
        f"{rating.place}: {quoted(name)} is of kind {kind} here, but {known} in the study."
        for (name, kind), rating in first.items()
        if kind != "gold" and (known := kinds.get(names.get(name, name), kind)) != kind
    )
    if not any(name in names for name, _ in first):
        return incoming
    return [
        replace(
            record, ratings=[replace(r, rater=names.get(r.rater, r.rater)) for r in record.ratings]
        )
        for record in incoming
    ]


def _matched(
    plan: Plan, snapshot: Snapshot, incoming: list[Record], unstated: frozenset[str]
) -> list[Record]:
    """A sheet of answers without text need not name the model and condition, if they are plain."""
    bare = [record.identity.prompt_id for record in incoming if not record.messages]
    stored: dict[str, list[Identity]] = defaultdict(list)
    for chunk in chunks(set(bare)):
        for row in snapshot.transcripts.filter(prompt_id__in=chunk).values_list(*Identity._fields):
            stored[row[0]].append(Identity(*row))
    stated = [name for name in Identity._fields if name not in unstated]
    result, problems, loose, apart = [], [], 0, 0
    for record in incoming:
        mine = record.identity
        others = [] if record.messages else stored.get(mine.prompt_id, [])
        fitting = [x for x in others if all(getattr(x, n) == getattr(mine, n) for n in stated)]
        if mine in others or not fitting:
            apart += mine not in others and Identity(mine.prompt_id) in others
            result.append(record)
        elif len(fitting) == 1:
            loose += 1
            result.append(replace(record, identity=fitting[0]))
        else:
            problems.append(
                f"{record.place}: {quoted(mine.prompt_id)} could be {quoted(str(fitting[0]))} or "
                f"{quoted(str(fitting[1]))}. Say which, as with --set model=NAME."
            )
    raise_any(problems)
    if loose:
        plan.notices.append(
            f"Matched {counted(loose, 'row')} to stored transcripts by {listed(stated)} alone."
        )
    if apart:
        plan.notices.append(
            f"{counted(apart, 'row')} became new transcripts, since the stored ones with the same "
            "prompt_id have no model or condition. `--ignore model` would have joined them."
        )
    return result


def notices_about(plan: Plan, scheme: Scheme) -> list[str]:
    """What the researcher should know of what is being added."""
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
    return notices
