"""Telling a machine that stands still from one that runs."""

from stethos_common.assessments import SensorProblem
from stethos_common.clock import MINUTE_US
from stethos_common.features import ChannelFeatures, Features
from stethos_common.units import Quantity
from stethos_common.windows import Context

# A running machine does not get this much quieter at the same stated speed, load and program.
STOP_DROP_DB = 15.0
# With no baseline to go by: RMS under that of the smoothest running machines, in g, mm/s and A.
STILL_RMS = {Quantity.ACCELERATION: 0.003, Quantity.VELOCITY: 0.02, Quantity.CURRENT: 0.005}
# The noise of a cheap sensor reaches this many times higher.
NOISY_SENSOR = 7.0
# Up to this many g, a spectrum with no line this high is such noise. Noise alone reaches about 14 dB.
BARE_NOISE_G, LEAST_LINE_DB = 0.008, 17.0
# A faint machine with a baseline has stopped if a channel is this much quieter than it was.
FAINT_DROP_DB = 6.0
# Knocks after a stop are someone at work on the machine. If they go on, they are its own, as in a press.
KNOCK_KURTOSIS = 50.0
MOST_KNOCKED_WINDOWS = 30
# A drive at rest may state a few per cent of load.
LEAST_RUNNING_LOAD_PCT = 10.0
# A machine may idle between parts at its working speed, and be far quieter, but not for this long.
LONGEST_IDLE_US = 30 * MINUTE_US


def stated_running(context: Context) -> str | None:
    """What the sender says that rules a stop out, given a speed that is not one of rest."""
    if context.rpm:
        return f"{context.rpm:,.0f} rpm"
    return f"{context.load:.0f}% load" if (context.load or 0) >= LEAST_RUNNING_LOAD_PCT else None


def detached(reason: str, running: str, channel: str | None = None) -> SensorProblem:
    evidence = (
        f"The machine is said to run at {running}, but {reason}. The sensor may have fallen off or come loose"
    )
    return SensorProblem(problem="detached", channel=channel, evidence=evidence)


def is_still(features: Features, *, margin: float = 1.0) -> bool:
    """Faint on every channel, with no sign of a turning shaft or a live supply."""
    if features.sent_spectrum == "envelope":
        # A smooth bearing's envelope is as faint as a still machine's.
        return False
    return features.speed_source in (None, "stated") and all(
        each.base_rms < margin * STILL_RMS.get(each.quantity, 0) or _is_bare_noise(each)
        for each in features.channels
    )


def _is_bare_noise(channel: ChannelFeatures) -> bool:
    line_db = channel.tallest_line_db
    return line_db is not None and line_db < LEAST_LINE_DB and channel.base_rms < BARE_NOISE_G


def is_knocked(features: Features) -> bool:
    """Nearly all of the window's power lies in a few instants."""
    return any(each.indicators.get("kurtosis", 0) > KNOCK_KURTOSIS for each in features.channels)
