"""Plain-text mail, over SMTP."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, TypeAdapter, field_validator, model_validator

from stethos_common.alarms import EventType
from stethos_common.clock import now_us, to_datetime
from stethos_common.errors import Unavailable
from stethos_common.events import FaultEvent
from stethos_reasoning.outputs import wording
from stethos_reasoning.outputs.receiver import OWN_WORDS, EventRefused, Receiver, Send
from stethos_reasoning.outputs.schedule import WeeklyReport
from stethos_reasoning.outputs.smtp import MissedRecipient, SmtpServer
from stethos_runtime.settings import Settings

Address = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9._%+'-]+@[A-Za-z0-9.-]+$", max_length=254)]


class MailReceiver(SmtpServer, Receiver):
    sender: Address = Field(alias="from")
    to: Annotated[list[Address], Field(min_length=1, max_length=100)]
    events: list[EventType] = wording.NEWS
    weekly_report: WeeklyReport | None = None

    @field_validator("weekly_report", mode="before")
    @classmethod
    def _yes_or_no(cls, schedule: Any) -> Any:
        if isinstance(schedule, bool | str):
            return {} if TypeAdapter(bool).validate_python(schedule) else None
        return schedule

    @model_validator(mode="after")
    def _sends_something(self) -> Self:
        if not (self.events or self.weekly_report):
            raise ValueError("with no `events` it would send nothing: name some, or add `weekly_report`")
        return self

    @field_validator("to", mode="before")
    @classmethod
    def _one_or_several(cls, addresses: Any) -> Any:
        return [addresses] if isinstance(addresses, str) else addresses

    @contextlib.asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[Send]:
        # Servers drop idle connections, and alarms are rare, so each delivery makes its own.
        async def send(events: Sequence[FaultEvent]) -> None:
            for event in events:
                # Sending it again would repeat it to all who did get it.
                if missed := await asyncio.to_thread(self.send_to_all, self.letter(event)):
                    raise EventRefused(self.describe_missed(missed))

        yield send

    def send_mail(
        self, subject: str, text: str, html_files: Mapping[str, str], to: list[str] | None = None
    ) -> list[MissedRecipient]:
        """Blocks. `html_files` are attached by name. Returns who did not get it.

        `to` are those who still lack it. Without them it goes to all, and raises if nobody got it.
        """
        letter = self._headed(subject, to_datetime(now_us()))
        letter["Message-ID"] = make_msgid(domain=self._domain)
        letter.set_content(text)
        for name, html in html_files.items():
            letter.add_attachment(html, subtype="html", filename=name)
        return self.hand_over(letter, to) if to else self.send_to_all(letter)

    def send_to_all(self, letter: EmailMessage) -> list[MissedRecipient]:
        """A server that refuses everyone, as one that will not relay does, may yet be put right."""
        missed = self.hand_over(letter, self.to)
        if len(missed) == len(set(self.to)):
            raise Unavailable(self.describe_missed(missed))
        return missed

    def describe_missed(self, missed: Sequence[MissedRecipient]) -> str:
        return f"{self.address} did not take the mail for {', '.join(map(str, missed))}"

    def letter(self, event: FaultEvent, first: FaultEvent | None = None) -> EmailMessage:
        """A reply to the mail of `first`, if an earlier event announced the alarm here."""
        letter = self._headed(f"Re: {_subject(first)}" if first else _subject(event), event.time)
        # A repeated event has the same ID.
        letter["Message-ID"] = f"<{event.id}@{self._domain}>"
        if first:
            letter["In-Reply-To"] = letter["References"] = f"<{first.id}@{self._domain}>"
        lines = [wording.headline(event), "", *wording.facts(event)]
        for number, advice in enumerate(wording.advice(event), start=1):
            lines += ["", f"{number}. {advice.cause}", f"   {advice.action}"]
        letter.set_content("\n".join([*lines, "", event.data.url, ""]))
        return letter

    @property
    def _domain(self) -> str:
        return self.sender.partition("@")[2]

    def _headed(self, subject: str, time: datetime) -> EmailMessage:
        letter = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
        letter["From"], letter["To"] = self.sender, ", ".join(self.to)
        # Nothing may read as an encoded word: those are decoded, and can hold line breaks.
        letter["Subject"] = wording.one_line(subject).replace("=?", "= ?")
        letter["Date"] = format_datetime(time)
        letter["Auto-Submitted"] = "auto-generated"
        return letter


def _subject(event: FaultEvent) -> str:
    """Gmail starts a new thread at a new subject, so it holds neither the severity nor the status."""
    if event.type in OWN_WORDS:
        return f"[Stethos] {wording.headline(event)}"
    return f"[Stethos] Alarm on {event.data.asset}: {event.data.fault.replace('_', ' ')}"
