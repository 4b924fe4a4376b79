"""Tells the outputs when Stethos itself is in trouble, and when that is over.

These events pass neither the outbox nor the filters: the database may be unable to take them, and they
concern every asset.
"""

import asyncio
import contextlib
from collections.abc import Mapping

from msgspec.structs import replace

from stethos_common.alarms import Status
from stethos_common.errors import Unavailable
from stethos_common.events import FaultEvent
from stethos_common.vocabulary import Severity
from stethos_reasoning.outputs.outlet import SEND_TIMEOUT_S
from stethos_reasoning.outputs.receiver import EventRefused, Receiver, trial_event
from stethos_runtime.jobs import Job
from stethos_runtime.links import describe
from stethos_runtime.platform import Platform
from stethos_runtime.troubles import SHARE_EVERY_S, Trouble, shared_troubles

BEGAN_TYPE, ENDED_TYPE = "stethos.trouble.began", "stethos.trouble.ended"
LONGEST_RETRY_S = 15
READ_BY_PROGRAMS = ("webhook", "mqtt", "kafka")


def trouble_jobs(receivers: Mapping[str, Receiver], platform: Platform) -> list[Job]:
    return [
        Job(f"troubles/{name}", _Messenger(receiver, platform).run, LONGEST_RETRY_S, from_the_start=True)
        for name, receiver in receivers.items()
        if _is_told(receiver)
    ]


def _is_told(receiver: Receiver) -> bool:
    """A program that listed its events may take any other for an alarm. People can read what it is."""
    return not (receiver.type in READ_BY_PROGRAMS and "events" in receiver.model_fields_set)


class _Messenger:
    def __init__(self, receiver: Receiver, platform: Platform) -> None:
        self._receiver, self._platform = receiver, platform
        self._shared: dict[str, Trouble] = {}
        self._told: dict[str, Trouble] = {}

    async def run(self) -> None:
        while True:
            if self._platform.is_migrated:
                with contextlib.suppress(Unavailable):
                    self._shared = await self._platform.database.run_read(shared_troubles)
            troubles = self._shared | self._platform.troubles.own
            for name in troubles.keys() - self._told.keys():
                await self._send(name, troubles[name], is_over=False)
                self._told[name] = troubles[name]
            for name in self._told.keys() - troubles.keys():
                await self._send(name, self._told[name], is_over=True)
                del self._told[name]
            await asyncio.sleep(SHARE_EVERY_S)

    async def _send(self, name: str, trouble: Trouble, *, is_over: bool) -> None:
        settings = self._platform.settings
        try:
            with contextlib.suppress(EventRefused):
                async with asyncio.timeout(SEND_TIMEOUT_S), self._receiver.open(settings) as send:
                    await send([trouble_event(name, trouble, settings.url, is_over=is_over)])
        except Exception as error:
            raise Unavailable(describe(error)) from None


def trouble_event(name: str, trouble: Trouble, public_url: str, *, is_over: bool) -> FaultEvent:
    """Shaped like a fault event, but of its own type, so that it opens no work order."""
    blank, subject = trial_event(public_url), f"{name}-{trouble.since_us}"
    what = trouble.text.partition(":")[0]
    data = replace(
        blank.data,
        alarm_id=subject,
        asset="stethos",
        sensor="stethos",
        fault=name,
        severity=Severity.CRITICAL,
        status=Status.CLEARED if is_over else Status.UNACKNOWLEDGED,
        evidence=f"This is over: {what}." if is_over else f"{trouble.text[0].upper()}{trouble.text[1:]}.",
    )
    kind = ENDED_TYPE if is_over else BEGAN_TYPE
    return replace(blank, id=f"{subject}-{kind.rpartition('.')[2]}", type=kind, subject=subject, data=data)
