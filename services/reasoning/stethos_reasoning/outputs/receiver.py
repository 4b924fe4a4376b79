"""What every output type provides, and the filters that they share."""

import uuid
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from fnmatch import fnmatchcase
from typing import Annotated, ClassVar

from pydantic import Field

from stethos_common.alarms import EventType, Status
from stethos_common.clock import now_us, to_datetime
from stethos_common.declared import Declared, Name
from stethos_common.errors import BadInput
from stethos_common.events import TYPE_PREFIX, FaultData, FaultEvent
from stethos_common.vocabulary import Severity
from stethos_runtime.settings import Settings

TEST_TYPE = "stethos.test"
# The events that are about Stethos itself, and no machine.
OWN_WORDS = {TEST_TYPE: "test", "stethos.trouble.began": "trouble", "stethos.trouble.ended": "trouble_over"}

Send = Callable[[Sequence[FaultEvent]], Awaitable[None]]
"""Returns once the receiver has them all."""


class EventRefused(BadInput):
    """The receiver has read this event and will never take it. Only for a `BATCH_SIZE` of one."""


class Receiver(Declared):
    BATCH_SIZE: ClassVar[int] = 1
    """How many events a failure may repeat."""
    FROM_FIRST_EVENT: ClassVar[bool] = False
    """Whether a new output gets the events from before it existed."""

    type: str
    assets: Annotated[list[Name], Field(min_length=1)] = ["*"]
    min_severity: Severity = Severity.MINOR
    events: Annotated[list[EventType], Field(min_length=1)] = list(EventType)

    @property
    @abstractmethod
    def address(self) -> str: ...

    @abstractmethod
    def open(self, settings: Settings) -> AbstractAsyncContextManager[Send]: ...

    @abstractmethod
    def check(self, settings: Settings) -> None:
        """Raises `BadInput` for what trying again cannot mend, such as a missing certificate."""

    def covers(self, event: FaultEvent) -> bool:
        return self.takes_asset(event.data.asset)

    def takes_asset(self, asset: str) -> bool:
        return any(fnmatchcase(asset, pattern) for pattern in self.assets)

    def is_severe_enough(self, event: FaultEvent) -> bool:
        return event.data.severity.rank >= self.min_severity.rank

    def takes_type(self, event: FaultEvent) -> bool:
        return event_word(event) in self.events


def event_word(event: FaultEvent) -> str:
    """`raised`, `cleared` and so on, or one of `OWN_WORDS`."""
    return OWN_WORDS.get(event.type) or event.type.removeprefix(TYPE_PREFIX)


def trial_event(public_url: str) -> FaultEvent:
    """Shaped like a fault event, but of its own type, so that it opens no work order."""
    event_id = f"test-{uuid.uuid4().hex}"
    data = FaultData(
        alarm_id=event_id,
        sequence=0,
        asset="test",
        external_id=None,
        sensor="test",
        channel=None,
        part=None,
        fault="test",
        severity=Severity.NORMAL,
        status=Status.CLOSED,
        evidence="This is a test event from Stethos. No machine needs attention.",
        advice=(),
        work_order=None,
        backfill=False,
        url=public_url,
    )
    return FaultEvent(
        id=event_id,
        source="/stethos",
        type=TEST_TYPE,
        subject=event_id,
        time=to_datetime(now_us()),
        data=data,
    )
