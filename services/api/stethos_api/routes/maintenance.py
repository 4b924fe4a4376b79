"""Maintenance records, of closed alarms and of failures that raised none, and the figures that follow."""

from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Path, Response
from msgspec.structs import replace
from pydantic import Field

from stethos_alarms.life_cycle import Close, SetWorkOrder
from stethos_api.paging import Limit, Time, TimeCursor, page, parse_time_cursor, time_cursor, us_or_none
from stethos_api.routes.alarms import AlarmId, FoundFault, alarm_answer, alarm_to_change, record_found_fault
from stethos_api.routes.assets import Remark
from stethos_api.versions import Expected, versioned
from stethos_api.views import record_view
from stethos_common.alarms import Alarm
from stethos_common.assessments import derived_id
from stethos_common.clock import DAY_US, HOUR_US, SECOND_US, now_us, to_us
from stethos_common.declared import Identifier, Name, Note
from stethos_common.errors import BadInput, NotFound
from stethos_common.limits import MAX_CLOCK_LEAD_S
from stethos_common.vocabulary import Fault
from stethos_knowledge.advisor import LOCK_OUT, Advisor
from stethos_knowledge.records import Record, statistics
from stethos_knowledge.rules import tidy
from stethos_runtime import advice
from stethos_runtime.access import Caller
from stethos_runtime.platform import Platform
from stethos_runtime.web.dependencies import Operator, Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import alarms, audit, maintenance, registry

router = APIRouter(prefix="/v1", tags=["maintenance"])


# A failure from longer ago is entered for the record: the machine has run, and been learned, since.
RECENT_REPAIR_US = 3 * DAY_US
# The fault of a failure that raised no alarm, where nobody named one.
UNNAMED_FAILURE = "failure"

Hours = Annotated[float, Field(ge=0, le=1e5)]
RecordId = Annotated[Identifier, Path()]


class Work(Remark):
    cause: Annotated[Note | None, Field(description="What was found, in any words.")] = None
    cause_id: Annotated[Note | None, Field(description="Or the `cause_id` of a piece of advice.")] = None
    action: Annotated[Note | None, Field(description="What was done.")] = None
    repaired: Annotated[bool | None, Field(description="False if the action left the machine as it was.")] = (
        None
    )
    fault: FoundFault | None = None
    part: Name | None = None
    repair_hours: Hours | None = None
    downtime_hours: Annotated[Hours | None, Field(description="How long the machine could not run.")] = None
    cost: Annotated[float | None, Field(ge=0, le=1e12, description="In the plant's own currency.")] = None
    work_order: Name | None = None


class MissedFailure(Work):
    asset: Identifier
    time: Annotated[Time, Field(description="When the machine failed.")]


@router.post("/alarms/{alarm_id}/close")
def close(
    alarm_id: AlarmId, platform: Shared, caller: Operator, expected: Expected, body: Work | None = None
) -> Json:
    """A body makes the alarm's maintenance record. Sending another adds to it or corrects it."""
    work = body or Work()
    with platform.database.write() as connection:
        alarm = alarm_to_change(connection, caller, alarm_id, expected)
        earlier = maintenance.get(connection, alarm_id)
        alarm = _tell_alarm(connection, alarm, work, platform, caller)
        who = {"actor": caller.name, "action": "closed", "note": work.note}
        alarm = alarms.command(connection, alarm, Close(), public_url=platform.settings.url, **who)
        if earlier or work.model_dump(exclude_none=True, exclude={"repaired"}):
            record = earlier or _first_record(alarm, caller)
            # Programs send null for what they do not know. Only one who has seen the record can mean it.
            record = _amended(
                _emptied(record, work) if expected.if_match else record, work, connection, alarm
            )
            _save(connection, earlier, record, alarm, caller)
        return alarm_answer(connection, alarm)


@router.post("/maintenance/records")
def record_missed_failure(body: MissedFailure, platform: Shared, caller: Operator) -> Json:
    """A failure that raised no alarm. The same asset and time again add to its record."""
    caller.check_asset(body.asset)
    failed_us = to_us(body.time)
    if failed_us > now_us() + MAX_CLOCK_LEAD_S * SECOND_US:
        raise BadInput("the time of the failure is still to come: check the date")
    with platform.database.write() as connection:
        first = Record(
            alarm_id=derived_id(body.asset, failed_us),
            asset=body.asset,
            sensor="",
            kind=registry.get(connection, body.asset).spec.kind,
            fault=UNNAMED_FAILURE,
            raised_us=failed_us,
            announced_us=failed_us,
            closed_us=failed_us,
            actor=caller.name,
            alarmed=False,
        )
        earlier = maintenance.get(connection, first.alarm_id, lock=True)
        record = _amended(earlier or first, body, connection, None)
        _save(connection, earlier, record, None, caller)
    return Json(record_view(record))


@router.get("/maintenance/records/{record_id}")
def get_record(record_id: RecordId, platform: Shared, caller: Viewer) -> Json:
    """An alarm's record has the alarm's identifier."""
    with platform.database.read() as connection:
        record = _visible_record(connection, caller, record_id)
    return versioned(record_view(record), record)


@router.patch("/maintenance/records/{record_id}")
def correct_record(
    record_id: RecordId, body: Work, platform: Shared, caller: Operator, expected: Expected
) -> Json:
    """Sets the fields that are given, and empties those that are given as null."""
    with platform.database.write() as connection:
        alarm = None
        if _visible_record(connection, caller, record_id).alarmed:
            alarm = alarms.get(connection, record_id, lock=True)
        earlier = _visible_record(connection, caller, record_id, lock=True)
        expected.check(earlier, "this record")
        alarm = alarm and _tell_alarm(connection, alarm, body, platform, caller)
        record = _amended(_emptied(earlier, body), body, connection, alarm)
        _save(connection, earlier, record, alarm, caller)
    return versioned(record_view(record), record)


@router.delete("/maintenance/records/{record_id}", status_code=204)
def delete_record(record_id: RecordId, platform: Shared, caller: Operator, expected: Expected) -> Response:
    """The audit trail keeps what it said."""
    with platform.database.write() as connection:
        record = _visible_record(connection, caller, record_id, lock=True)
        expected.check(record, "this record")
        maintenance.delete(connection, record_id)
        audit.add(connection, caller.name, "record_deleted", asset=record.asset, was=record_view(record))
    return Response(status_code=204)


def _visible_record(
    connection: sa.Connection, caller: Caller, record_id: str, *, lock: bool = False
) -> Record:
    record = maintenance.get(connection, record_id, lock=lock)
    if record is None or not caller.may_see(record.asset):
        raise NotFound(f"unknown maintenance record {record_id!r}")
    return record


def _tell_alarm(
    connection: sa.Connection, alarm: Alarm, work: Work, platform: Platform, caller: Caller
) -> Alarm:
    who: dict[str, Any] = {"public_url": platform.settings.url, "actor": caller.name}
    if work.work_order:
        order = SetWorkOrder(work.work_order)
        alarm = alarms.command(
            connection, alarm, order, action="work_order", work_order=work.work_order, **who
        )
    return record_found_fault(connection, alarm, work.fault, **who)


def _save(
    connection: sa.Connection, earlier: Record | None, record: Record, alarm: Alarm | None, caller: Caller
) -> None:
    if record == earlier:
        return
    maintenance.save(connection, record)
    before, after = record_view(earlier or record), record_view(record)
    was = {name: value for name, value in before.items() if value not in (None, after[name])}
    audit.add(
        connection,
        caller.name,
        "maintenance",
        asset=record.asset,
        alarm_id=alarm.id if alarm else None,
        cause=record.cause,
        done=record.action,
        was=was or None,
    )
    # Without a repair the machine is still faulty, and must not become the new normal.
    if record.outcome == "repaired" and not (earlier and earlier.outcome == "repaired"):
        for sensor in sorted(
            _repaired_sensors(connection, record, alarm) - _still_changed(connection, record.asset)
        ):
            registry.relearn(connection, record.asset, sensor)


def _repaired_sensors(connection: sa.Connection, record: Record, alarm: Alarm | None) -> set[str]:
    if alarm:
        return {record.sensor, *dict(alarm.witnesses)} if _is_of_machine(alarm) else set()
    back_us = record.raised_us + (record.downtime_hours or 0) * HOUR_US
    if now_us() - back_us > RECENT_REPAIR_US or record.fault == Fault.SENSOR_FAULT:
        return set()
    declared = registry.declarations(connection, [record.asset])
    return {sensor for row in declared for sensor in registry.silence_limits_s(row.spec)}


def _still_changed(connection: sa.Connection, asset: str) -> set[str]:
    """Sensors with an anomaly that nobody has dealt with. Mending another fault must not make it normal."""
    others = alarms.page(connection, limit=None, assets=[asset], statuses=alarms.OPEN_STATUSES)
    anomalies = [each for each in others if each.seen.condition.fault == Fault.ANOMALY]
    return {sensor for each in anomalies for sensor, _ in each.witnesses}


def _is_of_machine(alarm: Alarm) -> bool:
    """Work on a sensor, or after an alarm about nothing, leaves the machine as it was."""
    fault = alarm.found_fault or (alarm.feedback != "false_alarm" and alarm.seen.condition.fault)
    return bool(fault) and fault != Fault.SENSOR_FAULT


@router.get("/maintenance/records")
def list_records(
    platform: Shared,
    caller: Viewer,
    asset: Identifier | None = None,
    start: Time | None = None,
    end: Time | None = None,
    cursor: TimeCursor | None = None,
    limit: Limit = 100,
) -> Json:
    """Last closed first."""
    with platform.database.read() as connection:
        found = maintenance.page(
            connection,
            limit=limit + 1,
            assets=caller.visible(asset),
            start_us=us_or_none(start),
            end_us=us_or_none(end),
            after=parse_time_cursor(cursor),
        )
    return page(found, limit, record_view, lambda last: time_cursor(last.closed_us, last.alarm_id))


@router.get("/maintenance/statistics")
def get_statistics(
    platform: Shared,
    caller: Viewer,
    asset: Identifier | None = None,
    start: Time | None = None,
    end: Time | None = None,
) -> Json:
    """Faults by part and cause, MTBF, MTTR and costs, over the records closed in the time range."""
    with platform.database.read() as connection:
        period: dict[str, Any] = {"start_us": us_or_none(start), "end_us": us_or_none(end)}
        found = maintenance.page(connection, assets=caller.visible(asset), **period)
    return Json(statistics(found))


def _first_record(alarm: Alarm, caller: Caller) -> Record:
    seen = alarm.seen
    return Record(
        alarm_id=alarm.id,
        asset=seen.asset,
        sensor=seen.sensor,
        kind=seen.kind,
        fault=alarm.found_fault or seen.condition.fault,
        raised_us=alarm.raised_us,
        announced_us=seen.received_us,
        closed_us=alarm.closed_us or now_us(),
        actor=caller.name,
        part=seen.condition.part,
        work_order=alarm.work_order,
        outcome="noted",
    )


def _amended(record: Record, work: Work, connection: sa.Connection, alarm: Alarm | None) -> Record:
    given = work.model_dump(include=Work.model_fields.keys() - {"cause", "cause_id", "repaired"})
    given["action"] = tidy((work.action or "").removeprefix(LOCK_OUT))
    cause = _cause(work, advice.advisor(connection), record.kind, alarm)
    if cause and cause["cause_id"] != record.cause_id:
        given |= cause | {"part": work.part or cause["part"]}
    given = {name: value for name, value in given.items() if value not in (None, "")}
    amended = replace(record, **given)

    # An action is a repair unless it was said not to be, now or when it was first recorded.
    was_repair = record.outcome == "repaired" or not record.action
    if amended.action and (was_repair if work.repaired is None else work.repaired):
        return replace(amended, outcome="repaired")
    is_remark = record.outcome == "noted" and given.keys() <= {"note", "work_order"}
    return replace(amended, outcome="noted" if is_remark else "examined")


def _emptied(record: Record, work: Work) -> Record:
    nulls = {name for name in work.model_fields_set if getattr(work, name) is None}
    emptied = nulls - {"fault", "repaired", "cause", "cause_id"}
    has_no_cause = nulls & {"cause", "cause_id"} and not (work.cause or work.cause_id)
    return replace(record, **dict.fromkeys(emptied | ({"cause", "cause_id"} if has_no_cause else set())))


def _cause(work: Work, advisor: Advisor, kind: str, alarm: Alarm | None) -> dict[str, Any] | None:
    if work.cause_id and not advisor.cause_name(work.cause_id):
        raise BadInput(f"unknown cause_id {work.cause_id[:80]!r}: take one from the advice, or give `cause`")
    wording = tidy(work.cause_id or work.cause or "")
    if not wording:
        return None
    offered = {
        text: each.cause_id for each in (alarm.advice if alarm else ()) for text in (each.cause, each.fault)
    }
    cause_id = offered.get(wording) or advisor.identify_cause(wording, kind)
    part = advisor.graph.name(advisor.graph.value(cause_id, "occurs_in"))
    return {"cause_id": cause_id, "cause": advisor.cause_name(cause_id) or wording, "part": part}
