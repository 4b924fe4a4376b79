"""A sent spectrum in its sensor's declared units. Unlike a waveform, it converts exactly between motions."""

import numpy as np
from msgspec.structs import replace

from stethos_common.assets import SensorSpec
from stethos_common.errors import BadInput
from stethos_common.units import MOTIONS, UNCALIBRATED, UNITS, Quantity
from stethos_common.windows import Context, Window
from stethos_signals.indicators import velocity_weights
from stethos_signals.speed import STATED_SPEED_ERROR

# Routes call their directions H, V and A.
AXIAL = "A"


def as_declared(window: Window, sensor: SensorSpec) -> Window:
    """The window has its profile, and the units that the sender states, which may be empty."""
    spectrum = window.spectrum
    assert spectrum
    channels, amplitudes = [], spectrum.amplitudes.copy()
    for row, stated in zip(amplitudes, window.channels, strict=True):
        declared = sensor.waveform_channel(stated.name, stated.unit)
        if UNITS[declared.unit].quantity is Quantity.CURRENT:
            raise BadInput(f"channel {stated.name!r} is a current, which is judged from its waveform only")
        if spectrum.is_envelope:
            declared = replace(declared, unit=stated.unit or UNCALIBRATED)
        elif stated.unit not in ("", UNCALIBRATED, declared.unit):
            own, wanted = UNITS[stated.unit], UNITS[declared.unit]
            if not {own.quantity, wanted.quantity} <= MOTIONS:
                raise BadInput(
                    f"channel {stated.name!r} is sent in {stated.unit}, but declared in {declared.unit}"
                )
            weights = velocity_weights((own.quantity, wanted.quantity), len(row), spectrum.resolution_hz)
            row *= np.sqrt(weights[0] / weights[1]) * (own.to_base / wanted.to_base)
        if not declared.direction and stated.name.partition(" ")[0] == AXIAL:
            declared = replace(declared, direction="axial")
        channels.append(declared)
    spectrum = replace(spectrum, amplitudes=amplitudes)
    return replace(window, channels=tuple(channels), spectrum=spectrum, context=_with_first_speed(window))


def _with_first_speed(window: Window) -> Context:
    """A speed is the first shaft's, but a collector notes that of the shaft at its point."""
    profile, rpm = window.profile, window.context.rpm
    if not (rpm and profile.rpm and profile.shafts) or profile.supply == "drive":
        return window.context
    own, first = (abs(each / profile.rpm - 1) for each in (rpm, rpm * profile.speed_ratio))
    is_own = own < STATED_SPEED_ERROR < first
    return replace(window.context, rpm=rpm / profile.speed_ratio) if is_own else window.context
