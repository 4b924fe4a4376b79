"""A mail output as the relay sees it. A recipient whom the server puts off holds up none of the others."""

import asyncio
from collections.abc import Sequence

import msgspec
import sqlalchemy as sa

from stethos_common.clock import DAY_US, MINUTE_US, now_us
from stethos_common.errors import Unavailable
from stethos_common.events import FaultEvent
from stethos_reasoning.outputs.mail import MailReceiver
from stethos_reasoning.outputs.outlet import Outlet
from stethos_reasoning.outputs.receiver import EventRefused
from stethos_reasoning.outputs.smtp import MissedRecipient
from stethos_store import announcements, outbox, positions

# Soon after a hiccup, and then at a quarter of the time waited, since a full mailbox can stay so for days.
FIRST_RETRY_US = MINUTE_US // 4
LONGEST_RETRY_US = 30 * MINUTE_US
# RFC 5321, 4.5.4.1.
GIVE_UP_US = 5 * DAY_US


class DeferredMail(msgspec.Struct, frozen=True):
    event: FaultEvent
    first: FaultEvent | None
    to: list[str]
    since_us: int
    retry_us: int = 0


class MailOutlet(Outlet):
    receiver: MailReceiver

    async def has_retries(self) -> bool:
        return bool(await self._due())

    async def retry(self) -> None:
        # One at a time, so that new events do not wait behind them all.
        for mail in (await self._due())[:1]:
            try:
                missed = await self._send_again(mail)
            except EventRefused as refusal:
                await self._pass_over(mail.event, refusal)
                missed = []
            except Unavailable as error:
                self.link.fail(error)
                raise
            await self._settle(mail, missed)

    async def _transmit(self, events: Sequence[FaultEvent]) -> None:
        for event in events:
            first = await self._platform.database.run_read(self._announcement, event)
            mail = DeferredMail(event, first, self.receiver.to, now_us())
            missed = await asyncio.to_thread(self.receiver.send_to_all, self.receiver.letter(event, first))
            await self._settle(mail, missed)

    def _announcement(self, connection: sa.Connection, event: FaultEvent) -> FaultEvent | None:
        """The earlier event that began this alarm's thread, unless retention has removed it."""
        alarm = event.data.alarm_id
        sequence = announcements.since(connection, self.name, [alarm])[alarm]
        found = outbox.after(connection, sequence - 1, limit=1) if sequence < event.data.sequence else []
        return next((each for each in found if each.data.sequence == sequence), None)

    async def _send_again(self, mail: DeferredMail) -> list[MissedRecipient]:
        letter = self.receiver.letter(mail.event, mail.first)
        # Whoever has been taken out of the plant file is owed nothing.
        to = [address for address in mail.to if address in self.receiver.to]
        return await asyncio.to_thread(self.receiver.hand_over, letter, to) if to else []

    async def _settle(self, mail: DeferredMail, missed: Sequence[MissedRecipient]) -> None:
        """Keeps the mail for those who were put off, and records who will never get it."""
        database, waited_us = self._platform.database, now_us() - mail.since_us
        waiting = [each.address for each in missed if each.is_temporary and waited_us < GIVE_UP_US]
        if waiting:
            retry_us = now_us() + min(max(waited_us // 4, FIRST_RETRY_US), LONGEST_RETRY_US)
            kept = msgspec.to_builtins(msgspec.structs.replace(mail, to=waiting, retry_us=retry_us))
            await database.run_write(positions.save, self._owner, mail.event.id, kept)
        elif mail.retry_us:
            await database.run_write(positions.forget, self._owner, [mail.event.id])
        if lost := [each for each in missed if each.address not in waiting]:
            await self._pass_over(mail.event, EventRefused(self.receiver.describe_missed(lost)))
        elif missed:
            self.link.fail(Unavailable(f"{self.receiver.describe_missed(missed)}: it will be tried again"))
        else:
            self.link.set_state("connected")

    async def _due(self) -> list[DeferredMail]:
        stored = await self._platform.database.run_read(positions.load, self._owner)
        mails = msgspec.convert(list(stored.values()), list[DeferredMail])
        due = (mail for mail in mails if mail.retry_us <= now_us())
        return sorted(due, key=lambda mail: mail.event.data.sequence)

    @property
    def _owner(self) -> str:
        """No source's name holds a slash."""
        return f"output/{self.name}"
