"""When a mail output sends the plant's report."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from stethos_common.clock import time_zone_named
from stethos_common.declared import Declared, Name

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class WeeklyReport(Declared):
    day: Annotated[Weekday, BeforeValidator(lambda name: str(name).lower())] = "monday"
    hour: Annotated[int, Field(ge=0, le=23)] = 6
    time_zone: Annotated[str, BeforeValidator(lambda name: time_zone_named(name).key)] = "UTC"
    site: Name | None = None

    def last_due(self, now: datetime) -> datetime:
        """By the wall clock, so the hour holds when the clocks change."""
        local = now.astimezone(time_zone_named(self.time_zone))
        days_ago = (local.weekday() - get_args(Weekday).index(self.day)) % 7
        due = local.replace(hour=self.hour, minute=0, second=0, microsecond=0, fold=0) - timedelta(days_ago)
        return due if due <= local else due - timedelta(weeks=1)
