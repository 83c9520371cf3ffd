"""A newcomer's way through the practice items and the qualifying test."""

from annotator.models import Assignment, KnownItem, Rater
from annotator.workflows import activity
from annotator.workflows.desk import side_rounds, standing
from annotator.workflows.team import marking

Use = KnownItem.Use


def next_item(rater: Rater) -> Assignment | None:
    """Their next practice or test item. After the last one, their test is marked."""
    for use in (Use.PRACTICE, Use.TEST):
        if given := side_rounds.give_first(rater, use, side_rounds.known(rater, use)):
            return given
    if items := rater.study.known_items.filter(use=Use.TEST).count():
        score = marking.scores(rater.study, Use.TEST, rater)[rater.pk]
        # Distressing and opted-out items are not held against anyone, but half must be left.
        passed = (
            2 * score.of >= items
            and 100 * score.right >= rater.study.arrangements.pass_mark * score.of
        )
        rater.stage = Rater.Stage.ADMITTED if passed else Rater.Stage.UNQUALIFIED
        rater.save(update_fields=["stage"])
        outcome = "Passed" if passed else "Did not pass"
        activity.log(
            rater.study, rater, f"{outcome} the test, with {score.right} of {score.of} right."
        )
    return None


def progress(rater: Rater, use: str) -> tuple[int, int]:
    """How many practice or test transcripts they have been given, and will be in all."""
    given = side_rounds.assignments_in(rater, use).count()
    fit = sum(not standing.avoids(rater, meta) for _, meta in side_rounds.known(rater, use))
    return given, max(given, fit)
