import re

import pytest

from annotator.models import Rating
from annotator.workflows.desk import adjudication, rating
from annotator.workflows.desk.queue import next_assignment
from tests.support.records import HARM, NONE
from tests.support.studies import (
    HTMX,
    browser_of,
    form_action,
    items,
    make_study,
    member,
    rate_next,
    url,
)

pytestmark = pytest.mark.django_db


def settle(client, page, **answers):
    hidden = dict(re.findall(r'type="hidden" name="(labels|revision)" value="(.*?)"', page.text))
    return client.post(form_action(page), hidden | answers, headers=HTMX)


def rated(*answers, wanted=None):
    study = make_study(1, raters=wanted or len(answers))
    for number, said in enumerate(answers):
        rate_next(member(study, f"p{number}"), said)
    return study


def test_a_tie_waits_until_all_its_ratings_are_in():
    study = rated(HARM, NONE, NONE, wanted=4)
    assert adjudication.open_cases(study) == []
    rate_next(member(study, "last"), HARM)
    assert [[label.name for label in case.labels] for case in adjudication.open_cases(study)] == [
        ["harm"]
    ]


def test_a_majority_is_queued_only_if_the_study_says_so():
    study = rated(HARM, NONE, NONE)
    client = browser_of(member(study, "boss", "researcher"))
    assert "Nothing to settle" in client.get(url("adjudicate", study)).text
    client.post(url("settings", study), {"title": "S", "adjudicate": "disagreements"})
    assert "Nothing to settle" in settle(client, client.get(url("adjudicate", study)), q0="0").text
    assert {name: gold[:2] for name, gold in items(study)[0].gold.items()} == {
        "harm": (True, "adjudicated"),
        "help": (False, "unanimous"),
    }


def test_the_second_of_two_adjudicators_is_told_and_overwrites_nothing():
    study = rated(HARM, NONE)
    first, second = (browser_of(member(study, name, "adjudicator")) for name in "xy")
    pages = [client.get(url("adjudicate", study)) for client in (first, second)]
    settle(first, pages[0], q0="0")
    settle(first, pages[0], q0="0")
    assert "someone else settled it" in settle(second, pages[1], q0="1").text
    assert Rating.objects.filter(basis="adjudicated").count() == 1
    settle(first, first.get(form_action(pages[0])), q0="1")
    assert items(study)[0].gold["harm"].value is False


def test_a_researcher_settles_an_item_that_raters_skipped():
    study = make_study(1, raters=1)
    person = member(study, "p")
    rating.skip(person, next_assignment(person).pk)
    client = browser_of(member(study, "boss", "researcher"))
    settle(client, client.get(url("case", study, study.transcripts.get().key)), q0="0", q1="1")
    assert {name: gold.value for name, gold in items(study)[0].gold.items()} == HARM
