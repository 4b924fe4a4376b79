"""Fault events for the tests of outputs."""

import asyncio

from msgspec.structs import replace

from stethos_common.vocabulary import Severity
from stethos_reasoning.outputs.receiver import trial_event
from stethos_runtime.settings import Settings

MAIL = {"type": "mail", "from": "stethos@plant.example", "to": ["shift@plant.example"]}


def event(word="raised", severity="major", sequence=1, **data):
    trial = trial_event("http://localhost")
    facts = {"alarm_id": "a1", "asset": "pump-7", "fault": "bearing_outer_race", "sequence": sequence} | data
    return replace(
        trial, type=f"stethos.alarm.{word}", data=replace(trial.data, severity=Severity(severity), **facts)
    )


def deliver(receiver, *events):
    async def run():
        async with receiver.open(Settings()) as send:
            await send(events)

    asyncio.run(run())
