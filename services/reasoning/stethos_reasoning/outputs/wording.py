"""A fault event in words, for the outputs that people read."""

from stethos_common.advice import Advice
from stethos_common.alarms import EventType
from stethos_common.events import FaultEvent
from stethos_reasoning.outputs.receiver import OWN_WORDS, event_word

ADVICE_SHOWN = 3
# What a person is told by default. The rest is what colleagues did on the dashboard.
NEWS = [EventType.RAISED, EventType.ESCALATED, EventType.CLEARED, EventType.CLOSED]
_OWN_HEADLINES = {
    "test": "Test",
    "trouble": "Not watching the plant: {}",
    "trouble_over": "Watching again after: {}",
}


def headline(event: FaultEvent) -> str:
    data, fault = event.data, event.data.fault.replace("_", " ")
    if event.type in OWN_WORDS:
        return _OWN_HEADLINES[event_word(event)].format(fault)
    place = f"{data.asset}, {data.part}" if data.part else data.asset
    return f"{event_word(event).capitalize()}: {fault} ({data.severity}) on {place}"


def facts(event: FaultEvent) -> list[str]:
    data = event.data
    if event.type in OWN_WORDS:
        return [data.evidence]
    named = {
        "Asset": f"{data.asset} ({data.external_id})" if data.external_id else data.asset,
        "Sensor": f"{data.sensor}, {data.channel}" if data.channel else data.sensor,
        "Part": data.part,
        "Fault": data.fault.replace("_", " "),
        "Severity": data.severity,
        "Status": data.status.replace("_", " "),
        "Time": f"{event.time:%Y-%m-%d %H:%M:%S} UTC",
        "Evidence": data.evidence,
        "Work order": data.work_order,
    }
    return [f"{name}: {fact}" for name, fact in named.items() if fact]


def advice(event: FaultEvent) -> tuple[Advice, ...]:
    """None for an alarm that has ended."""
    is_bad_news = event_word(event) in (EventType.RAISED, EventType.ESCALATED)
    return event.data.advice[:ADVICE_SHOWN] if is_bad_news else ()


def one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
