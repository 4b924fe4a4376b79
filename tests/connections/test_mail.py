"""Recipients who are put off, threads, OAuth and attachments, against a real SMTP server."""

import asyncio
import base64

import httpx2
import pytest
from aiosmtpd.smtp import AuthResult
from msgspec.structs import replace

from stethos_common.errors import Unavailable
from stethos_reasoning.outputs.mail import MailReceiver
from stethos_reasoning.outputs.outlet import send_test
from stethos_reasoning.outputs.smtp import EXCHANGE_ONLINE_SCOPE
from stethos_reasoning.outputs.troubles import BEGAN_TYPE
from stethos_runtime.settings import Settings
from stethos_signals.simulator import Machine, Operation, vibration
from tests.connections.equipment import link, write_plant
from tests.connections.events import MAIL, deliver, event
from tests.connections.receivers import MailServer
from tests.operations.openid_provider import openid_provider
from tests.plant import Plant

ADA, OLU = "ada@plant.example", "olu@plant.example"
GREYLISTED, UNKNOWN = "451 4.7.1 Greylisted, come back later", "550 5.1.1 No such user"


@pytest.fixture
def server():
    with MailServer() as running:
        yield running


def declared(server):
    return MAIL | {"url": f"smtp+plain://127.0.0.1:{server.port}", "to": [ADA, OLU]}


@pytest.fixture
def plant(tmp_path, clock, server):
    path = write_plant(tmp_path, outputs={"shift": declared(server)})
    with Plant(tmp_path, clock, STETHOS_PLANT_FILE=path) as running:
        yield running


def raise_alarm(plant):
    operation = Operation(faults={"bearing_outer_race": 0.4})
    samples = vibration(Machine(rpm=1797), operation, sample_rate_hz=12_000, seconds=3)[0]
    plant.declare("pump", sensors={"de": {"unit": "g", "bearing": "6205", "silent_after_s": 1e6}})
    plant.post("pump", samples, 12_000, start=plant.clock.now())
    plant.deliver_events()
    return plant.items("/v1/alarms")[0]["id"]


def close(plant, alarm):
    assert plant.api.post(f"/v1/alarms/{alarm}/close").is_success
    plant.deliver_events()


def read_by(server, address):
    pairs = zip(server.letters, server.recipients, strict=True)
    return [letter.get_content().partition(":")[0] for letter, to in pairs if address in to]


def refusals(plant):
    return [str(line) for line in plant.items("/v1/audit") if line["action"] == "event_refused"]


def test_a_recipient_who_is_put_off_gets_each_mail_once_and_holds_nobody_up(plant, clock, server):
    server.answers[OLU] = GREYLISTED
    close(plant, raise_alarm(plant))
    assert (read_by(server, ADA), read_by(server, OLU)) == (["Raised", "Closed"], [])
    clock.advance(minutes=1)
    plant.deliver_events()
    plant.restart()
    state = link(plant, "shift", "outputs")
    assert (state["backlog"], refusals(plant)) == (0, [])

    server.answers.clear()
    for _ in range(2):
        clock.advance(minutes=1)
        plant.deliver_events()
    assert read_by(server, ADA) == read_by(server, OLU) == ["Raised", "Closed"]


@pytest.mark.parametrize(("answer", "days"), [(UNKNOWN, 0), (GREYLISTED, 6)])
def test_a_recipient_who_will_never_get_it_is_in_the_alarms_history(plant, clock, server, answer, days):
    server.answers[OLU] = answer
    raise_alarm(plant)
    clock.advance(days=days)
    plant.deliver_events()
    [line] = refusals(plant)
    assert f"{OLU} ({answer})" in line
    server.answers.clear()
    clock.advance(hours=1)
    plant.deliver_events()
    assert server.recipients == [[ADA]]


def test_a_server_that_takes_no_recipient_is_waited_out(plant, server):
    server.answers = dict.fromkeys([ADA, OLU], "550 5.7.1 Relaying denied")
    with pytest.raises(Unavailable, match="Relaying denied"):
        raise_alarm(plant)
    server.answers.clear()
    plant.deliver_events()
    assert server.recipients == [[ADA, OLU]]


@pytest.mark.parametrize("answer", [GREYLISTED, UNKNOWN])
def test_a_test_mail_that_one_recipient_does_not_get_has_failed(server, answer):
    server.answers[OLU] = answer
    assert f"{OLU} ({answer})" in asyncio.run(send_test(MailReceiver.parse(declared(server)), Settings()))


def test_an_alarms_later_mails_are_replies_to_its_first(plant, server):
    close(plant, raise_alarm(plant))
    first, last = server.letters
    assert (first["Subject"], first["In-Reply-To"]) == ("[Stethos] Alarm on pump: bearing outer race", None)
    assert last["Subject"] == f"Re: {first['Subject']}"
    assert last["In-Reply-To"] == last["References"] == first["Message-ID"] != last["Message-ID"]


def test_a_mail_with_a_page_attached(server):
    receiver, server.answers[OLU] = MailReceiver.parse(declared(server)), GREYLISTED
    [missed] = receiver.send_mail("Week 7", "See the report.", {"report.html": "<p>Lüfter</p>\n"})
    assert (missed.address, missed.is_temporary) == (OLU, True)
    [page] = server.letters[0].iter_attachments()
    assert (page.get_filename(), page.get_content_type()) == ("report.html", "text/html")
    assert page.get_content().strip() == "<p>Lüfter</p>"
    server.answers[ADA] = UNKNOWN
    with pytest.raises(Unavailable, match="No such user"):
        receiver.send_mail("Week 7", "", {})


class OAuthMailServer(MailServer):
    """Like Exchange Online, it takes a provider's token for one mailbox, and no password."""

    async def auth_XOAUTH2(self, server, arguments):
        user, bearer, *rest = (await server.challenge_auth("")).decode().split("\1")
        asked = {"token": bearer.removeprefix("auth=Bearer ")}
        token = httpx2.post(
            f"{self.issuer}/token/introspection", data=asked, auth=("stethos", "s3cret")
        ).json()
        expected = (f"user={MAIL['from']}", EXCHANGE_ONLINE_SCOPE, ["", ""])
        if (user, token.get("scope"), rest) != expected:
            await server.challenge_auth(base64.b64encode(b'{"status": "401"}'), encode_to_b64=False)
            return AuthResult(success=False, handled=False)
        return AuthResult(success=True)


@pytest.mark.filterwarnings("ignore")
def test_mail_signs_in_with_a_token_from_a_real_oauth_provider(certificates):
    client = {"client_id": "stethos", "client_secret": "s3cret"}
    grants = {"grant_types": ["client_credentials"], "response_types": []}
    options = {
        "tls_context": certificates.context,
        "auth_required": True,
        "auth_exclude_mechanism": ["LOGIN", "PLAIN"],
    }
    with openid_provider([client | grants]) as issuer, OAuthMailServer(**options) as server:
        server.issuer, oauth = issuer, client | {"token_url": f"{issuer}/token"}
        spec = MAIL | {"url": f"smtp://127.0.0.1:{server.port}", "tls": {"ca_file": certificates.ca_file}}
        spec |= {"username": MAIL["from"], "oauth": oauth}
        for wrong, cause in (
            ({"username": OLU}, "535"),
            ({"oauth": oauth | {"client_secret": "no"}}, "invalid_client"),
        ):
            with pytest.raises(Unavailable, match=cause):
                deliver(MailReceiver.parse(spec | wrong), event())
        deliver(MailReceiver.parse(spec), event())
    assert len(server.letters) == 1


def test_stethoss_own_trouble_is_not_worded_as_a_machines(server):
    trouble = replace(event(fault="disk_full", evidence="The disk is full."), type=BEGAN_TYPE)
    deliver(MailReceiver.parse(declared(server)), trouble)
    assert server.letters[0]["Subject"] == "[Stethos] Not watching the plant: disk full"
    assert "Asset:" not in server.letters[0].get_content()
