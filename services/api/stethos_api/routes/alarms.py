"""Alarms and their life cycle. Every action is idempotent, and names its caller in the audit trail."""

from dataclasses import dataclass
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Path, Query
from pydantic import AfterValidator, BeforeValidator, Field

from stethos_alarms import life_cycle
from stethos_alarms.life_cycle import Command
from stethos_api.paging import Limit, Time, TimeCursor, page, parse_time_cursor, time_cursor
from stethos_api.routes.assets import OutOfService, Remark
from stethos_api.routes.mutes import mute_view
from stethos_api.versions import Expected, Precondition, versioned
from stethos_api.views import alarm_view, record_view, waveform_view
from stethos_common.alarms import Alarm, Status, Verdict
from stethos_common.clock import DAY_US, SECOND_US, now_us, to_iso, to_us
from stethos_common.declared import Identifier, Name
from stethos_common.errors import BadInput, NotFound
from stethos_common.vocabulary import Fault, Severity
from stethos_knowledge.records import Record
from stethos_runtime.access import Caller
from stethos_runtime.web.dependencies import Operator, Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import alarms, audit, maintenance, waveforms

# One shift. ISA-18.2 asks that every shelf ends; for longer, take the alarm out of service.
DEFAULT_SHELF_S = 8 * 3600
LONGEST_SHELF_DAYS = 30

_BUILT_IN_FAULTS = {fault.value: fault.value for fault in Fault}

AlarmId = Annotated[Identifier, Path()]
FoundFault = Annotated[
    Name,
    AfterValidator(lambda words: _BUILT_IN_FAULTS.get(words.strip().lower().replace(" ", "_"), words)),
    Field(description="The fault that was really found, such as `misalignment`."),
]

router = APIRouter(prefix="/v1/alarms", tags=["alarms"])


class Shelf(Remark):
    until: Time | None = None
    duration_s: Annotated[float, Field(gt=0, le=1e9)] = DEFAULT_SHELF_S


class FeedbackBody(Remark):
    verdict: Annotated[Verdict, BeforeValidator(lambda words: str(words).lower().replace(" ", "_"))]
    fault: FoundFault | None = None


class WorkOrder(Remark):
    work_order: Name


def handled_view(alarm: Alarm) -> dict[str, Any]:
    """The alarm, with what mutes it, what was found, and the sensors that show it."""
    sensors = sorted({alarm.seen.sensor, *dict(alarm.witnesses)})
    view, unchecked = alarm_view(alarm), alarm.unchecked if alarm.closed_us is None else None
    if unchecked:
        view["evidence"] = (
            f"{view['evidence'].rstrip('.')}. This alarm cannot clear by itself, since {unchecked}: "
            "close it once the machine has been looked at"
        )
    return view | {
        "unchecked": unchecked,
        "mute": mute_view(alarm),
        "found_fault": alarm.found_fault,
        "sensors": sensors,
    }


def record_found_fault(connection: sa.Connection, alarm: Alarm, fault: str | None, **who: Any) -> Alarm:
    if fault is None:
        return alarm
    order = life_cycle.SetFoundFault(fault)
    return alarms.command(connection, alarm, order, action="fault_found", found_fault=fault, **who)


def visible_alarm(connection: sa.Connection, caller: Caller, alarm_id: str, *, lock: bool = False) -> Alarm:
    alarm = alarms.get(connection, alarm_id, lock=lock)
    if not caller.may_see(alarm.seen.asset):
        raise NotFound(f"unknown alarm {alarm_id!r}")
    return alarm


def _handling(alarm: Alarm, record: Record | None) -> Any:
    """What people have decided about an alarm, and the verdict that they decided on."""
    verdict = alarm.seen.condition.fault, alarm.seen.condition.severity
    mutes = alarm.shelved_until_us, alarm.out_of_service, alarm.out_of_service_until_us, alarm.muted_until_us
    return verdict, mutes, alarm.closed_us, alarm.feedback, alarm.found_fault, alarm.work_order, record


def alarm_to_change(
    connection: sa.Connection, caller: Caller, alarm_id: str, expected: Precondition
) -> Alarm:
    alarm = visible_alarm(connection, caller, alarm_id, lock=True)
    handling = _handling(alarm, maintenance.get(connection, alarm_id))
    expected.check(handling, "this alarm", by=audit.last_actor(connection, alarm_id=alarm_id))
    return alarm


def alarm_answer(connection: sa.Connection, alarm: Alarm) -> Json:
    record = maintenance.get(connection, alarm.id)
    view = handled_view(alarm) | {"record": record and record_view(record)}
    return versioned(view, _handling(alarm, record))


@dataclass(frozen=True)
class AlarmRequest:
    """What every action on an alarm needs."""

    alarm_id: AlarmId
    platform: Shared
    caller: Operator
    expected: Expected

    def carry_out(
        self, order: Command, action: str, body: Remark | None, found_fault: str | None = None, **detail: Any
    ) -> Json:
        who: dict[str, Any] = {"public_url": self.platform.settings.url, "actor": self.caller.name}
        with self.platform.database.write() as connection:
            alarm = alarm_to_change(connection, self.caller, self.alarm_id, self.expected)
            note = body and body.note
            alarm = alarms.command(connection, alarm, order, action=action, note=note, **who, **detail)
            return alarm_answer(connection, record_found_fault(connection, alarm, found_fault, **who))


Acting = Annotated[AlarmRequest, Depends()]


@router.get("")
def list_alarms(
    platform: Shared,
    caller: Viewer,
    asset: Identifier | None = None,
    status: Annotated[list[Status] | None, Query()] = None,
    severity: Annotated[list[Severity] | None, Query()] = None,
    only_open: Annotated[bool, Query(alias="open")] = False,
    cursor: TimeCursor | None = None,
    limit: Limit = 100,
) -> Json:
    """Newest first. `open=true` leaves out the closed ones."""
    with platform.database.read() as connection:
        found = alarms.page(
            connection,
            limit=limit + 1,
            assets=caller.visible(asset),
            statuses=set(status or Status) & set(alarms.OPEN_STATUSES) if only_open else status,
            severities=severity,
            after=parse_time_cursor(cursor),
        )
    return page(found, limit, handled_view, lambda last: time_cursor(last.raised_us, last.id))


@router.get("/{alarm_id}")
def get_alarm(alarm_id: AlarmId, platform: Shared, caller: Viewer) -> Json:
    """With its maintenance `record`, if it has one."""
    with platform.database.read() as connection:
        return alarm_answer(connection, visible_alarm(connection, caller, alarm_id))


@router.get("/{alarm_id}/waveform")
def get_evidence(alarm_id: AlarmId, platform: Shared, caller: Viewer) -> Json:
    """The window that last raised or escalated the alarm."""
    with platform.database.read() as connection:
        seen = visible_alarm(connection, caller, alarm_id).seen
        if seen.origin is None:
            raise NotFound("this alarm comes from telemetry or from silence, so it has no waveform")
        return Json(
            waveform_view(waveforms.get(connection, seen.asset, seen.sensor, seen.time_us, seen.origin))
        )


@router.post("/{alarm_id}/acknowledge")
def acknowledge(request: Acting, body: Remark | None = None) -> Json:
    return request.carry_out(life_cycle.Acknowledge(), "acknowledged", body)


@router.post("/{alarm_id}/shelve")
def shelve(request: Acting, body: Shelf | None = None) -> Json:
    """Silences the alarm for a while, unless it turns critical. Only `until` moves a running shelf."""
    body, now = body or Shelf(), now_us()
    until_us = to_us(body.until) if body.until else now + round(body.duration_s * SECOND_US)
    if not now < until_us <= now + LONGEST_SHELF_DAYS * DAY_US:
        raise BadInput(f"a shelf must end within the next {LONGEST_SHELF_DAYS} days")
    order = life_cycle.Shelve(until_us, keep_running=body.until is None)
    return request.carry_out(order, "shelved", body, until=to_iso(until_us))


@router.post("/{alarm_id}/unshelve")
def unshelve(request: Acting, body: Remark | None = None) -> Json:
    return request.carry_out(life_cycle.Shelve(None), "unshelved", body)


@router.post("/{alarm_id}/out-of-service")
def suspend(request: Acting, body: OutOfService | None = None) -> Json:
    return request.carry_out((body or OutOfService()).order(), "out_of_service", body)


@router.post("/{alarm_id}/unmute")
def unmute(request: Acting, body: Remark | None = None) -> Json:
    """Lets the fault of a false alarm raise an alarm again."""
    return request.carry_out(life_cycle.Unmute(), "unmuted", body)


@router.post("/{alarm_id}/return-to-service")
def resume(request: Acting, body: Remark | None = None) -> Json:
    return request.carry_out(life_cycle.SetService(False), "returned_to_service", body)


@router.post("/{alarm_id}/feedback")
def give_feedback(request: Acting, body: FeedbackBody) -> Json:
    """`false_alarm` closes it, and mutes its fault for a while. `confirmed` keeps it from clearing."""
    order = life_cycle.Feedback(body.verdict)
    return request.carry_out(order, "feedback", body, body.fault, verdict=body.verdict)


@router.put("/{alarm_id}/work-order")
def set_work_order(request: Acting, body: WorkOrder) -> Json:
    order = life_cycle.SetWorkOrder(body.work_order)
    return request.carry_out(order, "work_order", body, work_order=body.work_order)
