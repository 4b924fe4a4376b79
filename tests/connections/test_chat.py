"""Teams and Slack, through Apprise, to a receiver on loopback."""

import asyncio
import json
import logging
from urllib.parse import parse_qs, urlsplit

import pytest

from stethos_common.advice import Advice
from stethos_common.errors import BadInput, Unavailable
from stethos_reasoning.outputs.chat import SlackReceiver, TeamsReceiver
from stethos_reasoning.outputs.outlet import send_test
from stethos_reasoning.outputs.receiver import EventRefused
from stethos_runtime.settings import Settings
from tests.connections.events import deliver, event
from tests.connections.receivers import ChatServer

KINDS = {"slack": (SlackReceiver, ChatServer.SLACK), "teams": (TeamsReceiver, ChatServer.TEAMS)}
MARKUP = 'Lüfter <!channel> <at>all</at> [a](https://x.example) *b* "}, {{link}} & \\'


@pytest.fixture
def server(certificates):
    with ChatServer(certificates.context).start() as running:
        yield running


@pytest.fixture
def receiver(kind, server, certificates):
    model, path = KINDS[kind]
    url = f"https://127.0.0.1:{server.port}{path}"
    return model.parse({"type": kind, "url": url, "tls": {"ca_file": certificates.ca_file}})


@pytest.mark.parametrize("kind", ["slack"])
def test_slack_gets_plain_text_and_one_link(receiver, server):
    deliver(receiver, event(part=MARKUP, evidence="&" * 5000))
    [message] = server.events
    assert server.paths == [ChatServer.SLACK]
    headline, details, link = (block["text"] for block in message["blocks"])
    shown = MARKUP.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert message["text"] == headline["text"] == f"Raised: bearing outer race (major) on pump-7, {shown}"
    assert (message["mrkdwn"], headline["type"], details["type"]) == (False, "plain_text", "plain_text")
    assert len(details["text"]) <= 3000
    assert link["text"] == "<http://localhost|Open in Stethos>"


@pytest.mark.parametrize("kind", ["teams"])
def test_teams_gets_a_card_in_which_nothing_is_markdown(receiver, server):
    advice = (Advice(cause="Spalling", action="Replace the bearing.", confidence=1, path=()),)
    deliver(receiver, event(part=MARKUP, advice=advice))
    [message], posted, given = server.events, urlsplit(server.paths[0]), urlsplit(ChatServer.TEAMS)
    assert (posted.path, parse_qs(posted.query)) == (given.path, parse_qs(given.query))
    card = message["attachments"][0]["content"]
    headline, details = (block["inlines"][0] for block in card["body"])
    assert headline["type"] == details["type"] == "TextRun"
    assert headline["text"] == f"Raised: bearing outer race (major) on pump-7, {MARKUP}"
    assert details["text"].endswith("1. Spalling: Replace the bearing.")
    assert "mention" not in json.dumps(card)
    assert card["actions"][0]["url"] == "http://localhost"


@pytest.mark.parametrize("kind", KINDS)
def test_failures_are_told_apart_as_for_a_webhook_and_never_show_the_secret(receiver, server, caplog):
    caplog.set_level(logging.WARNING)
    causes = []
    for server.status, error in {
        400: EventRefused,
        302: Unavailable,
        404: Unavailable,
        429: Unavailable,
    }.items():
        with pytest.raises(error, match=f"answered {server.status}") as caught:
            deliver(receiver, event())
        causes.append(str(caught.value))
    server.status = 200
    causes.append(asyncio.run(send_test(receiver.model_copy(update={"tls": None}), Settings())))
    assert "not trusted" in causes[-1]
    assert asyncio.run(send_test(receiver, Settings())) is None
    assert len(server.events) == 1
    assert "privateToken" not in f"{causes} {caplog.text} {receiver!r} {receiver.address}"


@pytest.mark.parametrize("kind", KINDS)
def test_a_url_that_was_cut_short_is_refused_without_being_shown(kind):
    model, path = KINDS[kind]
    with pytest.raises(BadInput, match="give the whole URL") as caught:
        model.parse({"type": kind, "url": "https://127.0.0.1" + path.removesuffix("privateToken")})
    assert "127.0.0.1" not in str(caught.value)
