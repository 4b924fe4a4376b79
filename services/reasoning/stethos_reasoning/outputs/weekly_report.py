"""The plant's report, mailed once a week."""

import logging
from datetime import timedelta

from stethos_common.clock import MINUTE_US, now_us, time_zone_named, to_datetime, to_us
from stethos_common.errors import BadInput, Unavailable
from stethos_reasoning.outputs.mail import MailReceiver
from stethos_reasoning.outputs.schedule import WeeklyReport
from stethos_reasoning.outputs.smtp import MissedRecipient
from stethos_report.plant import Period, plant_report
from stethos_runtime.platform import Platform
from stethos_store import audit, positions, registry
from stethos_store.leases import Lease

log = logging.getLogger(__name__)

CHECK_EVERY_S = 60
# Longer than writing and sending take, so that two replicas do not both send.
LEASE_S = 300
# Longer than greylisting asks for. Each try writes the report anew.
RETRY_US = 10 * MINUTE_US
# No source can have this name, since it is no identifier.
_SENT = "/weekly-report"
_PUT_OFF = "/weekly-report/put-off"


class ReportMailer:
    """A report that falls due while Stethos or the mail server is away is sent when they are back."""

    def __init__(self, name: str, receiver: MailReceiver, schedule: WeeklyReport, platform: Platform) -> None:
        self._name, self._receiver, self._schedule, self._platform = name, receiver, schedule, platform
        self._lease = Lease(f"report/{name}", LEASE_S)
        self._problem: str | None = None
        self._retry_us = 0

    def check(self) -> None:
        if now_us() < self._retry_us:
            return
        due = self._schedule.last_due(to_datetime(now_us()))
        with self._platform.database.write() as connection:
            sent_us = positions.load(connection, _SENT).get(self._name)
            if sent_us is None:
                positions.save(connection, _SENT, self._name, to_us(due))
                return
            is_new = sent_us < to_us(due)
            put_off = [] if is_new else positions.load(connection, _PUT_OFF).get(self._name, [])
            put_off = [address for address in put_off if address in self._receiver.to]
            if not (is_new or put_off) or not self._lease.acquire(connection):
                return
        period = Period(to_us(due - timedelta(weeks=1)), to_us(due), time_zone_named(due.tzinfo))
        self._retry_us = now_us() + RETRY_US
        try:
            self._settle(period, put_off, self._send(period, put_off))
        except (BadInput, Unavailable) as error:
            self._tell_once(str(error))

    def _send(self, period: Period, put_off: list[str]) -> list[MissedRecipient]:
        """To all, unless some were put off the last time."""
        url = self._platform.settings.url
        with self._platform.database.read() as connection:
            only = list(filter(self._receiver.takes_asset, registry.identifiers(connection)))
            report = plant_report(connection, period, only=only, site=self._schedule.site, url=url)
        text = f"{report.summary}\n\nThe report is attached. The work list is at {url.rstrip('/')}/#/work\n"
        files = {period.file_name: report.html}
        return self._receiver.send_mail(f"[Stethos] {report.title}", text, files, put_off)

    def _settle(self, period: Period, put_off: list[str], missed: list[MissedRecipient]) -> None:
        waiting = [each.address for each in missed if each.is_temporary]
        note = self._receiver.describe_missed(missed) if missed else None
        with self._platform.database.write() as connection:
            positions.save(connection, _SENT, self._name, period.end_us)
            positions.save(connection, _PUT_OFF, self._name, waiting)
            if not put_off or set(waiting) != set(put_off):
                audit.add(connection, audit.SYSTEM, "report_sent", output=self._name, note=note)
        self._problem = None

    def _tell_once(self, problem: str) -> None:
        log.warning("the weekly report of %s is not sent yet: %s", self._name, problem)
        if problem != self._problem:
            with self._platform.database.write() as connection:
                audit.add(connection, audit.SYSTEM, "report_not_sent", output=self._name, note=problem)
        self._problem = problem
