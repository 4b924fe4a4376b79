"""The plant's report, mailed once a week."""

import logging
from datetime import timedelta

from stethos_common.clock import now_us, time_zone_named, to_datetime, to_us
from stethos_common.errors import BadInput, Unavailable
from stethos_reasoning.outputs.mail import MailReceiver
from stethos_reasoning.outputs.schedule import WeeklyReport
from stethos_report.plant import Period, plant_report
from stethos_runtime.platform import Platform
from stethos_store import audit, positions, registry
from stethos_store.leases import Lease

log = logging.getLogger(__name__)

CHECK_EVERY_S = 60
# Longer than writing and sending take, so that two replicas do not both send.
LEASE_S = 300
# No source can have this name, since it is no identifier.
_SENT = "/weekly-report"


class ReportMailer:
    """A report that falls due while Stethos or the mail server is away is sent when they are back."""

    def __init__(self, name: str, receiver: MailReceiver, schedule: WeeklyReport, platform: Platform) -> None:
        self._name, self._receiver, self._schedule, self._platform = name, receiver, schedule, platform
        self._lease = Lease(f"report/{name}", LEASE_S)
        self._problem: str | None = None

    def check(self) -> None:
        due = self._schedule.last_due(to_datetime(now_us()))
        with self._platform.database.write() as connection:
            sent_us = positions.load(connection, _SENT).get(self._name)
            if sent_us is None:
                positions.save(connection, _SENT, self._name, to_us(due))
            if sent_us is None or sent_us >= to_us(due) or not self._lease.acquire(connection):
                return
        try:
            note = self._send(
                Period(to_us(due - timedelta(weeks=1)), to_us(due), time_zone_named(due.tzinfo))
            )
        except (BadInput, Unavailable) as error:
            self._tell_once(str(error))
            return
        with self._platform.database.write() as connection:
            positions.save(connection, _SENT, self._name, to_us(due))
            audit.add(connection, audit.SYSTEM, "report_sent", output=self._name, note=note)
        self._problem = None

    def _send(self, period: Period) -> str | None:
        """Returns who did not get it. Sending again would repeat it to all the others."""
        url = self._platform.settings.url
        with self._platform.database.read() as connection:
            only = [row.id for row in registry.declarations(connection) if self._receiver.takes_asset(row.id)]
            report = plant_report(connection, period, only=only, site=self._schedule.site, url=url)
        text = f"{report.summary}\n\nThe report is attached. The work list is at {url.rstrip('/')}/#/work\n"
        missed = self._receiver.send_mail(f"[Stethos] {report.title}", text, {period.file_name: report.html})
        return self._receiver.describe_missed(missed) if missed else None

    def _tell_once(self, problem: str) -> None:
        log.warning("the weekly report of %s is not sent yet: %s", self._name, problem)
        if problem != self._problem:
            with self._platform.database.write() as connection:
                audit.add(connection, audit.SYSTEM, "report_not_sent", output=self._name, note=problem)
        self._problem = problem
