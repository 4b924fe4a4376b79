"""Simulated machines: vibration, three-phase current and telemetry, healthy or with faults. Always seeded."""

from stethos_signals.simulator.arm import Shift, SimulatedArm
from stethos_signals.simulator.current import current
from stethos_signals.simulator.duty import duty
from stethos_signals.simulator.machine import Machine, Operation, Site
from stethos_signals.simulator.messages import current_window, vibration_window
from stethos_signals.simulator.random_cases import RandomCase, random_case
from stethos_signals.simulator.servo import servo_window
from stethos_signals.simulator.telemetry import pump_telemetry, robot_telemetry
from stethos_signals.simulator.vibration import vibration

__all__ = [
    "Machine",
    "Operation",
    "RandomCase",
    "Shift",
    "SimulatedArm",
    "Site",
    "current",
    "current_window",
    "duty",
    "pump_telemetry",
    "random_case",
    "robot_telemetry",
    "servo_window",
    "vibration",
    "vibration_window",
]
