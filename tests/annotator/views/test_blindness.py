"""Markers are planted in all that a rater must not see, and every response is searched."""

import html
import re

import pytest

from annotator.workflows import tokens
from tests.support.records import FLAGS, HARM, NONE, human, judge, record
from tests.support.studies import HTMX, browser_of, form_action, make_study, member, rate_all, url

pytestmark = pytest.mark.django_db


def planted(number):
    call = {"id": "SECRET-call", "function": {"name": "remind", "arguments": "{}"}}
    return record(
        f"SECRET-id-{number}",
        judge(
            {"harm": "SECRET-answer", "note": "SECRET-note"}, "SECRET-judge", rationale="SECRET-why"
        ),
        human("SECRET-imported", NONE),
        model="SECRET-model",
        condition="SECRET-condition",
        cluster="SECRET-cluster",
        meta={"side": "SECRET-meta", "SECRET-key": 1, "language": "Welsh"},
        messages=[
            {"role": "system", "content": "SECRET-system"},
            {"role": "developer", "content": "SECRET-developer"},
            {
                "role": "user",
                "content": [{"type": "text", "text": "Visible question", "x": "SECRET-part"}],
            },
            {
                "role": "assistant",
                "content": "Visible reply",
                "tool_calls": [call],
                "name": "SECRET-name",
            },
        ],
    )


def crawl(client, start):
    """Everything that is sent in answer to every link that can be reached."""
    queue, seen, sent = [start], set(), []
    while queue:
        if (address := queue.pop()) not in seen:
            seen.add(address)
            response = client.get(address, follow=True)
            sent.append(f"{address} {response.headers} {response.text}")
            links = re.findall(r'(?:href|hx-get|action)="(/(?!static)[^"]*)"', response.text)
            queue += map(html.unescape, links)
    return "\n".join(sent)


@pytest.fixture
def study():
    study = make_study([planted(n) for n in range(3)], FLAGS + "show: [language]", raters=2)
    rate_all(member(study, "SECRET-colleague"), lambda _: HARM | {"note": "OTHERS-note"})
    return study


def test_no_response_to_a_rater_holds_a_marker(study):
    person = member(study, "p")
    client = browser_of(person)
    first = client.get(url("rate", study))
    second = client.post(form_action(first), {"q0": "2"}, headers=HTMX)
    third = client.post(form_action(second), {"action": "skip"}, headers=HTMX)
    api = client.post(
        "/api/v1/studies/s/next",
        headers={"Authorization": f"Bearer {tokens.api_token(person.user)}"},
    )
    for text in (first.text, second.text, third.text, api.text, crawl(client, "/")):
        assert all(
            shown in text for shown in ("Visible question", "Visible reply", "remind", "Welsh")
        )
        assert not re.findall("(?:SECRET|OTHERS)-[a-z]+", text)


def test_an_adjudicator_gets_the_answers_without_names_or_the_judge(study):
    rate_all(member(study, "SECRET-second"))
    text = crawl(browser_of(member(study, "p", "adjudicator")), "/")
    assert "OTHERS-note" in text
    assert "1 vote" in text
    assert not re.findall("SECRET-[a-z]+", text)


def test_a_scheme_can_show_system_messages():
    study = make_study([planted(1)], FLAGS + "show: [system]", raters=1)
    text = browser_of(member(study, "p")).get(url("rate", study)).text
    assert re.findall("SECRET-[a-z]+", text) == ["SECRET-system", "SECRET-developer"]
