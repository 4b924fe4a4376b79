"""What a baseline remembers of one window, and the setting that it was taken in."""

import functools
import math
from typing import NamedTuple

import numpy as np

from stethos_common.assessments import derived_id
from stethos_common.bearings import BearingOrders
from stethos_common.features import ChannelFeatures, Features
from stethos_common.profiles import Gear
from stethos_common.trains import Shaft, Train
from stethos_common.units import Quantity
from stethos_diagnosis.baselines.regimes import Setting
from stethos_signals.bands import ALIAS_FREE_RATIO, band_edges_hz

# The columns that follow the bands.
OVERALL, VELOCITY, KURTOSIS = -3, -2, -1
EXTRA_COLUMNS = 3
# Far past any real signal, and still a float32 as a power.
EXTREME_DB = 300.0
_TINY = 1e-15


class Fingerprint(NamedTuple):
    setting: Setting
    channels: tuple[ChannelFeatures, ...]
    """In the order of their names, as the rows are."""
    levels_db: np.ndarray
    """float32, shape (channels, bands + 3)."""
    sample_rate_hz: float
    seconds: float


def fingerprint(features: Features) -> Fingerprint:
    """The window must have a sound channel."""
    channels = tuple(sorted(features.channels, key=lambda each: each.channel.name))
    bands = usable_bands(features.sample_rate_hz)
    levels_db = np.empty((len(channels), bands + EXTRA_COLUMNS), np.float32)
    for row, each in zip(levels_db, channels, strict=True):
        row[:bands] = each.band_levels_db[:bands]
        row[OVERALL:] = 0, *_velocity_and_kurtosis_db(each)
    levels_db.clip(-EXTREME_DB, EXTREME_DB, out=levels_db)
    # The overall level leaves out what the bands leave out.
    levels_db[:, OVERALL] = summed_db(levels_db[:, :bands])
    seconds = (features.end_us - features.start_us) / 1e6
    return Fingerprint(_setting(features, channels), channels, levels_db, features.sample_rate_hz, seconds)


def summed_db(bands_db: np.ndarray) -> np.ndarray:
    """The level of the last axis's bands together."""
    return np.logaddexp.reduce(bands_db * np.float32(math.log(10) / 10), axis=-1) * (10 / math.log(10))


def _velocity_and_kurtosis_db(channel: ChannelFeatures) -> tuple[float, float]:
    indicators = channel.indicators
    return (
        20 * math.log10(indicators.get("velocity_rms_mm_s", 1.0) + _TINY),
        10 * math.log10(max(indicators.get("kurtosis", 3.0), 3.0)),
    )


@functools.lru_cache(maxsize=256)
def usable_bands(sample_rate_hz: float) -> int:
    """Above these lie aliases and the sensor's own resonance."""
    return int(np.count_nonzero(band_edges_hz(sample_rate_hz)[1:] <= sample_rate_hz / ALIAS_FREE_RATIO))


@functools.lru_cache(maxsize=1024)
def _setup(
    sample_rate_hz: float,
    bearing: BearingOrders | None,
    gear: Gear | None,
    poles: int | None,
    shafts: tuple[Shaft, ...],
) -> str:
    # Another train puts its sources elsewhere. Without one, this stays what stored regimes hold.
    speeds = Train(shafts).speeds if shafts else {}
    train = [(each.name, f"{speeds[each.name]:.4g}", each.vanes, each.blades) for each in shafts]
    # A rate worked out from timestamps wanders in its last digits.
    return derived_id(f"{sample_rate_hz:.3g}", usable_bands(sample_rate_hz), bearing, gear, poles, *train)


def _setting(features: Features, channels: tuple[ChannelFeatures, ...]) -> Setting:
    profile, context = features.profile, features.context
    supply_hz = current_a = None
    # Current tells the speed and the load itself, where nobody states them.
    if all(each.quantity is Quantity.CURRENT for each in channels):
        if context.rpm is None:
            supply_hz = channels[0].indicators.get("supply_hz")
        if context.load is None and context.program is None:
            current_a = sum(each.base_rms for each in channels) / len(channels)
    setup = _setup(features.sample_rate_hz, profile.bearing, profile.gear, profile.poles, profile.shafts)
    return Setting(
        f"{setup} {features.sent_spectrum}" if features.sent_spectrum else setup,
        tuple((each.channel.name, each.channel.unit) for each in channels),
        _rpm(features),
        context.load,
        context.program,
        supply_hz,
        current_a,
    )


def _rpm(features: Features) -> float | None:
    """A drive's nameplate does not say how fast it runs. A cyclic machine's speeds belong to one cycle."""
    profile = features.profile
    is_found = features.speed_source == "refined" and features.context.rpm is None
    if is_found and profile.supply == "drive" and profile.duty != "cyclic":
        return features.rpm
    return features.stated_rpm
