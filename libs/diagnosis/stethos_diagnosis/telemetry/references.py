"""Telemetry baselines from recordings that are known to be healthy."""

import math
from collections import defaultdict

import numpy as np

from stethos_common.stages import AssetState
from stethos_common.windows import Telemetry
from stethos_diagnosis.baselines.regimes import Regime, is_zero_speed
from stethos_diagnosis.telemetry.assess import TelemetrySensor
from stethos_diagnosis.telemetry.channels import OFF_SHARE
from stethos_diagnosis.telemetry.ranges import widened
from stethos_diagnosis.telemetry.ticks import Ticks

MOST_REFERENCE_ROWS = 200_000


class TelemetryReferences:
    """Gathers rows that are known to be healthy, by regime, and then learns from all of them at once."""

    def __init__(self, state: AssetState) -> None:
        self._state = state
        self._rows: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self._span_us: defaultdict[str, int] = defaultdict(int)
        self._last: dict[str, tuple[Regime, str]] = {}
        self._sensors: dict[str, TelemetrySensor] = {}

    def add(self, message: Telemetry, recording: AssetState) -> None:
        """`recording` holds the watermark of this one recording, since recordings may overlap in time."""
        sensor = self._sensors[message.sensor] = TelemetrySensor(message, self._state)
        before_us, arm = None, sensor.arm
        for tick in Ticks(sensor.message, sensor.layout, recording):
            is_fast = arm is not None and arm.follow(tick._replace(late=False))
            values = arm.plain_values(tick.values) if arm and is_fast else tick.values
            setting = sensor.setting(tick, values)
            if not is_zero_speed(setting.rpm):
                regime = sensor.regimes.find(setting) or sensor.regimes.open(setting, most=math.inf)
                self._last[regime.key] = regime, message.sensor
                sensor.overalls.learn_reference(tick)
                if len(self._rows[regime.key]) < MOST_REFERENCE_ROWS:
                    self._rows[regime.key].append(values)
                    self._span_us[regime.key] += max(tick.time_us - (before_us or tick.time_us), 0)
            before_us = tick.time_us
        sensor.overalls.save()
        if arm:
            arm.follow_rest()

    def finish(self) -> bool:
        """False if there was too little to learn from."""
        learned = any(sensor.overalls.has_learned for sensor in self._sensors.values())
        for sensor in self._sensors.values():
            learned |= bool(sensor.arm and sensor.arm.finish_references())
        for key, (regime, name) in self._last.items():
            sensor = self._sensors[name]
            if regime.setting.setup != sensor.setup:
                continue
            rows = np.array([widened(row, len(sensor.layout.channels)) for row in self._rows[key]])
            drives = np.nan_to_num(np.abs(rows[:, sensor.roles.efforts]), nan=math.inf)
            running = np.sort(np.where(np.isinf(drives), 0, drives), axis=0)[len(rows) * 9 // 10]
            rows = rows[(drives >= OFF_SHARE * running).any(axis=1)] if sensor.roles.efforts else rows
            channels, robot = sensor.baselines(regime)
            has_dynamics = robot is not None and robot.learn_reference(rows)
            if channels.learn_reference(rows, self._span_us[key]) or has_dynamics:
                sensor.regimes.mark(regime, ready=True, most=math.inf)
                learned = True
        return learned
