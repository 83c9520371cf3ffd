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
from benchmark.records import Identity, Rating, Record
from benchmark.rounds import Purpose, RoundDesign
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
    matched_loosely: int = 0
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
    audited = any(drawn.drawn and drawn.purpose == "audit" for drawn in snapshot.rounds.values())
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
                plan.added[pk] = [_late(rating) for rating in added] if audited else added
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
    if joiner.conflicts and plan.matched_loosely:
        joiner.conflicts.insert(
            0,
            "These rows name no model or condition, and were matched by prompt_id. If they are "
            "about other replies, say which, as with --set model=NAME.",
        )
    raise_any(joiner.conflicts)
    return plan


def _late(rating: Rating) -> Rating:
    """A judge that answers after a draw may have been fitted to the sample's gold."""
    return replace(rating, mark="late") if rating.kind == "judge" else rating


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
            purpose: Purpose = "review" if rating.mark == "review" else "audit"
            by_label[rating.round] = RoundDesign(
                0, f"file:{rating.round}", rating.wanted or 0, 0, purpose
            )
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
    stored: dict[str, list[Identity]] = defaultdict(list)
    if any(not record.messages or not record.identity.model for record in incoming):
        wanted = {record.identity.prompt_id for record in incoming}
        for row in snapshot.transcripts.values_list(*Identity._fields).iterator():
            if row[0] in wanted:
                stored[row[0]].append(Identity(*row))
    stated = [name for name in Identity._fields if name not in unstated]
    result, problems, apart = [], [], 0
    for record in incoming:
        mine = record.identity
        others = stored.get(mine.prompt_id, [])
        fitting = [x for x in others if all(getattr(x, n) == getattr(mine, n) for n in stated)]
        if mine in others or record.messages or not fitting:
            apart += mine not in others and any(bool(x.model) != bool(mine.model) for x in others)
            result.append(record)
        elif len(fitting) == 1:
            plan.matched_loosely += 1
            result.append(replace(record, identity=fitting[0]))
        else:
            problems.append(
                f"{record.place}: {quoted(mine.prompt_id)} could be {quoted(str(fitting[0]))} or "
                f"{quoted(str(fitting[1]))}. Say which, as with --set model=NAME."
            )
    raise_any(problems)
    if plan.matched_loosely:
        rows = counted(plan.matched_loosely, "row")
        plan.notices.append(f"Matched {rows} to stored transcripts by {listed(stated)} alone.")
    if apart:
        plan.notices.append(
            f"Check this: {counted(apart, 'new transcript')} share a prompt_id with stored ones, "
            "and only one side names a model. If they are the same replies, give both one model, "
            "as with --set model=NAME or --ignore model."
        )
    elif not stored and not any(x.messages for x in incoming) and snapshot.transcripts.exists():
        plan.notices.append(
            "Check this: no prompt_id here is one of the study's, and no row has text."
        )
    return result
