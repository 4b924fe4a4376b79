"""Teams and Slack, through Apprise. The templates beside this file show what they are given as plain text."""

import asyncio
import contextlib
import logging
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence
from html import escape
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from apprise import Apprise, NotifyBase
from apprise.plugins.slack import NotifySlack
from apprise.plugins.workflows import NotifyWorkflows
from pydantic import Field, model_validator

from stethos_common.alarms import EventType
from stethos_common.errors import Unavailable
from stethos_common.events import FaultEvent
from stethos_reasoning.outputs import wording
from stethos_reasoning.outputs.receiver import EventRefused, Receiver, Send
from stethos_reasoning.outputs.webhook import REFUSALS
from stethos_runtime.endpoints import Endpoint
from stethos_runtime.settings import Settings

TIMEOUTS_S = {"cto": 5, "rto": 15}
# Slack refuses a section of over 3,000 characters.
LONGEST_TEXT = 2900
# Apprise tells of the answer only in its log.
_STATUS = re.compile(r"error=(\d{3})")

# Its warnings are needed here, and its lesser lines hold the URL, which is the secret.
logging.getLogger("apprise").setLevel(logging.WARNING)


class ChatReceiver(Endpoint, Receiver):
    PORTS: ClassVar = {"https": 443}
    ENCRYPTED: ClassVar = ("https",)

    events: Annotated[list[EventType], Field(min_length=1)] = wording.NEWS

    @abstractmethod
    def service(self, texts: dict[str, str]) -> NotifyBase:
        """`texts` fill the template. Raises `ValueError` if the URL is not this service's."""

    @model_validator(mode="after")
    def _url_is_all_it_needs(self) -> Self:
        if self.username or (self.tls and self.tls.cert_file):
            raise ValueError("the URL holds the secret: give no username, password or client certificate")
        self.service({})
        return self

    @contextlib.asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[Send]:
        yield lambda events: asyncio.to_thread(self._post_all, events)

    def _post_all(self, events: Sequence[FaultEvent]) -> None:
        for event in events:
            service: Any = self.service(_texts(event))
            if self.tls and self.tls.ca_file:
                service.verify_certificate = str(self.tls.ca_file)
            with Apprise(service).notify(wording.headline(event)) as result:
                if not result:
                    raise self._failure(event, " ".join(entry.message for entry in result.logs()))

    def _failure(self, event: FaultEvent, log: str) -> Exception:
        if not (status := _STATUS.search(log)):
            return Unavailable(f"cannot reach {self.address}, or its certificate is not trusted")
        if int(status[1]) in REFUSALS:
            return EventRefused(f"{self.address} answered {status[1]} to event {event.id}")
        return Unavailable(f"{self.address} answered {status[1]}")


class TeamsReceiver(ChatReceiver):
    def service(self, texts: dict[str, str]) -> NotifyBase:
        # Apprise knows the URL by Microsoft's hosts, and a plant may go through a gateway of its own.
        usual = self.parts._replace(netloc="any.logic.azure.com").geturl()
        found = NotifyWorkflows.parse_native_url(usual)
        if not found or not re.fullmatch(r"[\w-]+", found["signature"] or "", re.ASCII):
            raise ValueError("give the whole URL of the workflow, which has /workflows/ and sig= in it")
        own = {"host": self.host, "port": self.port, "template": _template("teams"), "tokens": texts}
        return NotifyWorkflows(**found | own | TIMEOUTS_S | {"redirect": False})


class SlackReceiver(ChatReceiver):
    def service(self, texts: dict[str, str]) -> NotifyBase:
        path = self.parts.path.strip("/").split("/")
        if len(path) != 4 or path[0] != "services" or not all(path):
            raise ValueError("give the whole URL of the incoming webhook: https://HOST/services/T…/B…/…")
        # Between < and >, Slack reads a mention or a link.
        tokens = {name: escape(text, quote=False)[:LONGEST_TEXT] for name, text in texts.items()}
        # Only this mode posts a template as it is, with the `text` that Slack wants beside the blocks.
        service = NotifySlack(
            workflow_path=path, template=_template("slack"), tokens=tokens, redirect=False, **TIMEOUTS_S
        )
        service.workflow_url = self.address
        return service


def _template(name: str) -> str:
    return str(Path(__file__).with_name(f"{name}.json"))


def _texts(event: FaultEvent) -> dict[str, str]:
    steps = enumerate(wording.advice(event), start=1)
    lines = [*wording.facts(event), *(f"{number}. {each.cause}: {each.action}" for number, each in steps)]
    return {
        "headline": wording.one_line(wording.headline(event)),
        "details": "\n".join(map(wording.one_line, lines))[:LONGEST_TEXT],
        "link": event.data.url,
    }
