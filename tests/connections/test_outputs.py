import asyncio
import json
import uuid

import jsonschema
import msgspec
import pytest
from aiosmtpd.smtp import AuthResult
from hypothesis import given
from hypothesis import strategies as st

from scripts.stack import wait_until
from stethos.operations.asyncapi import document
from stethos_common.advice import Advice
from stethos_common.errors import Unavailable
from stethos_reasoning.outputs.mail import MailReceiver
from stethos_reasoning.outputs.mail_outlet import MailOutlet
from stethos_reasoning.outputs.mqtt import MqttReceiver
from stethos_reasoning.outputs.outlet import Outlet, send_test
from stethos_reasoning.outputs.receiver import trial_event
from stethos_reasoning.outputs.troubles import trouble_event
from stethos_reasoning.outputs.webhook import WebhookReceiver
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_runtime.troubles import Trouble
from stethos_store import audit
from tests.connections import equipment as eq
from tests.connections.events import MAIL, deliver, event
from tests.connections.receivers import SECRET, MailServer, WebhookServer


def relay_to(outlet, events):
    async def run():
        for each in filter(outlet.receiver.covers, events):
            await outlet.send([each])
        await outlet.close()

    asyncio.run(run())


def test_whoever_is_told_of_an_alarm_hears_it_end_even_after_a_restart(database):
    with WebhookServer().start() as hook:
        spec = {
            "type": "webhook",
            "url": hook.url,
            "secret": SECRET,
            "min_severity": "major",
            "assets": ["pump-*"],
        }
        story = [
            event("raised", "minor", 1),
            event("escalated", "major", 2),
            event("raised", "critical", 3, alarm_id="a2", asset="fan-1"),
            event("raised", "minor", 4, alarm_id="a3"),
            event("cleared", "major", 5),
            event("raised", "minor", 6),
            event("cleared", "minor", 7),
            event("closed", "minor", 8, alarm_id="a3"),
            event("closed", "minor", 9),
        ]
        for part in (story[:5], story[5:]):
            relay_to(Outlet("mes", WebhookReceiver.parse(spec), Platform(Settings(), database)), part)
    assert [each["data"]["sequence"] for each in hook.events] == [2, 5, 6, 7, 9]


def webhook_outlet(hook, database):
    receiver = WebhookReceiver.parse({"type": "webhook", "url": hook.url, "secret": SECRET})
    return Outlet("mes", receiver, Platform(Settings(), database))


def test_loaded_history_announces_nothing_but_hides_no_end(database):
    story = [
        event("raised", sequence=1),
        event("raised", sequence=2, alarm_id="old", backfill=True),
        event("closed", sequence=3, alarm_id="old", backfill=True),
        event("closed", sequence=4, backfill=True),
    ]
    with WebhookServer().start() as hook:
        relay_to(webhook_outlet(hook, database), story)
    assert [each["data"]["sequence"] for each in hook.events] == [1, 4]


def test_a_refused_event_is_recorded_and_passed_over_but_a_receivers_own_trouble_is_waited_out(database):
    with WebhookServer().start() as hook:
        outlet = webhook_outlet(hook, database)
        for hook.status in (401, 403, 404, 429, 503):
            with pytest.raises(Unavailable, match=str(hook.status)):
                relay_to(outlet, [event()])
        for hook.status, sequence in ((400, 1), (200, 2)):
            relay_to(outlet, [event(sequence=sequence)])
    assert [each["data"]["sequence"] for each in hook.events] == [2]
    with database.read() as connection:
        [line] = audit.page(connection, limit=9, alarm_id="a1")
    assert (line.action, line.detail["sequence"]) == ("event_refused", 1)
    counts, news = outlet.link.take_report()
    assert (counts["dead_letters"], "400" in news["last_problem"]) == (1, True)


def test_a_mail_that_is_refused_for_good_is_passed_over_but_a_servers_own_trouble_is_waited_out(database):
    with MailServer(data_size_limit=4000) as server:
        receiver = MailReceiver.parse(MAIL | {"url": f"smtp+plain://127.0.0.1:{server.port}"})
        outlet = MailOutlet("shift", receiver, Platform(Settings(), database))
        for server.refusal in ("451 4.3.0 Try again later", "452 4.3.1 The disk is full"):
            with pytest.raises(Unavailable, match=server.refusal[:3]):
                relay_to(outlet, [event()])
        for sequence, server.refusal in enumerate(("554 5.7.1 Spam", "550 5.7.1 Against policy"), start=1):
            relay_to(outlet, [event(sequence=sequence)])
        server.refusal = None
        # A server that states its size limit refuses a larger mail before it has seen the text.
        relay_to(outlet, [event(sequence=3, evidence="long " * 1000), event("cleared", sequence=4)])
    assert [letter.get_content().split()[0] for letter in server.letters] == ["Cleared:"]
    with database.read() as connection:
        lines = audit.page(connection, limit=9, alarm_id="a1")
    assert sorted(line.detail["sequence"] for line in lines if line.action == "event_refused") == [1, 2, 3]


def test_a_webhook_is_signed_with_each_secret_and_sent_only_to_a_trusted_server(certificates):
    with WebhookServer(certificates.context).start() as hook:
        spec = {"type": "webhook", "url": hook.url, "secret": ["whsec_" + "A" * 32, SECRET]}
        assert "CERTIFICATE_VERIFY_FAILED" in asyncio.run(send_test(WebhookReceiver.parse(spec), Settings()))
        trusted = spec | {"tls": {"ca_file": certificates.ca_file}, "headers": {"X-Api-Key": "k"}}
        deliver(WebhookReceiver.parse(trusted), sent := event())
    assert hook.events == [json.loads(msgspec.json.encode(sent))]
    headers = hook.headers[0]
    assert (headers["webhook-id"], headers["x-api-key"]) == (sent.id, "k")
    assert headers["content-type"] == "application/cloudevents+json"


def test_mqtt_events_arrive_in_order_on_their_assets_topic(mqtt_url):
    root = uuid.uuid4().hex
    receiver = MqttReceiver.parse({"type": "mqtt", "url": mqtt_url, "topic": root + "/{asset}/{fault}"})
    with eq.MqttClient(mqtt_url, f"{root}/#") as subscriber:
        deliver(receiver, *(event(sequence=number, fault="worn/+/#") for number in range(20)))
        wait_until(lambda: len(subscriber.heard) == 20, "the events")
    assert {message.topic for message in subscriber.heard} == {f"{root}/pump-7/worn%2F%2B%2F%23"}
    assert [json.loads(message.payload)["data"]["sequence"] for message in subscriber.heard] == list(
        range(20)
    )


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
@pytest.mark.filterwarnings("ignore")
def test_mail_goes_over_tls_with_a_password(certificates, scheme, option):
    def authenticator(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login, login.password) == (b"me", b"pw"), handled=False)

    options = {option: certificates.context, "auth_required": True, "auth_require_tls": scheme == "smtp"}
    with MailServer(authenticator=authenticator, **options) as server:
        spec = MAIL | {"url": f"{scheme}://127.0.0.1:{server.port}", "username": "me", "password": "pw"}
        trusted = spec | {"tls": {"ca_file": certificates.ca_file}}
        for wrong, cause in ((spec, "CERTIFICATE_VERIFY_FAILED"), (trusted | {"password": "no"}, "535")):
            with pytest.raises(Unavailable, match=cause):
                deliver(MailReceiver.parse(wrong), event())
        advice = (Advice(cause="Spalling", action="Replace the bearing.", confidence=1, path=()),)
        deliver(MailReceiver.parse(trusted), event(fault="Lüfter\r\nBcc: other@plant.example", advice=advice))
    [letter] = server.letters
    subject = "[Stethos] Alarm on pump-7: Lüfter Bcc: other@plant.example"
    assert (letter["Subject"], letter["Bcc"], server.recipients) == (subject, None, [MAIL["to"]])
    assert "Replace the bearing." in letter.get_content()


def test_mail_is_sent_in_the_clear_only_when_asked():
    with MailServer() as server:
        with pytest.raises(Unavailable, match="offers no STARTTLS"):
            deliver(MailReceiver.parse(MAIL | {"url": f"smtp://127.0.0.1:{server.port}"}), event())
        plain = MailReceiver.parse(MAIL | {"url": f"smtp+plain://127.0.0.1:{server.port}"})
        assert asyncio.run(send_test(plain, Settings())) is None
    assert [letter["Subject"] for letter in server.letters] == ["[Stethos] Test"]


@given(st.text(st.characters(codec="utf-8")) | st.just("=?utf-8?q?x=0D=0ABcc:_other@plant.example?="))
def test_any_text_stays_inside_its_header_and_its_topic_level(text):
    named = event(fault=text, external_id=text)
    head = bytes(MailReceiver.parse(MAIL | {"url": "smtp://127.0.0.1"}).letter(named)).partition(b"\r\n\r\n")[
        0
    ]
    names = [line.partition(b":")[0] for line in head.splitlines() if not line.startswith(b" ")]
    assert names[:4] == [b"From", b"To", b"Subject", b"Date"]
    topic = MqttReceiver.parse(
        {"type": "mqtt", "url": "mqtt://127.0.0.1", "topic": "a/{external_id}"}
    ).topic_of(named)
    assert topic.count("/") == 1
    assert not {"+", "#", "\0"} & set(topic)


def test_the_asyncapi_document_describes_the_real_messages():
    described = document(Settings())

    def check(message, instance):
        jsonschema.validate(instance, described["components"]["messages"][message]["payload"] | described)

    troubles = [trouble_event("disk_full", Trouble(0, "full"), "", is_over=over) for over in (False, True)]
    for each in (event(), trial_event("http://localhost"), *troubles):
        check("FaultEvent", json.loads(msgspec.json.encode(each)))
    check("JsonSamples", json.loads(eq.json_message("pump-7", 0, 12_000, [0.1])))
    with pytest.raises(jsonschema.ValidationError):
        check("FaultEvent", json.loads(msgspec.json.encode(event("exploded"))))
    assert described["channels"]["kafkaFaults"]["address"] == "stethos.faults"
