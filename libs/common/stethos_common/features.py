"""What the feature stage measures in one window."""

from typing import Literal

import numpy as np
from msgspec import Struct

from stethos_common.assessments import ModelInput, SensorProblem
from stethos_common.clock import SECOND_US
from stethos_common.profiles import Channel, Profile
from stethos_common.units import UNITS, Quantity
from stethos_common.windows import Context, Origin, stated_rpm

SpeedSource = Literal["stated", "refined", "estimated"]
SpectrumKind = Literal["plain", "envelope"]


class Peak(Struct, frozen=True, array_like=True):
    """A line in a spectrum."""

    frequency_hz: float
    height_db: float
    """Over the spectrum's local floor."""
    amplitude: float
    """In an envelope spectrum, the depth of modulation: 0 for steady noise, 2 for sharp impacts alone."""
    carrier_db: float
    """In an envelope spectrum, how much louder than most is the band where the line stands highest."""


class Bursts(Struct, frozen=True, array_like=True):
    """Impacts that come in short trains. They are evenly spaced, but too seldom to make a line."""

    rate_hz: float
    correlation: float
    """How much more the envelope resembles itself one spacing later than half a spacing later."""
    count: float
    """The effective number of evenly spaced pairs."""


class RaceLines(Struct, frozen=True, array_like=True):
    """In a snapshot, the best row of lines near the frequency of one race's defect."""

    source: str
    """Its label among the forcing frequencies."""
    frequency_hz: float
    depth: float
    """Of the envelope's modulation at that rate, over its floor."""
    contrast: float
    """The envelope's next three harmonics, over the tallest lines between them."""
    prominence: float
    """Of all its harmonics in the plain spectrum together, in standard deviations of chance."""


class Mesh(Struct, frozen=True, array_like=True):
    """A gear's lines, as the first release measured them."""

    frequency_hz: float
    level: float
    sidebands: float
    faint_sidebands: float
    sideband_count: int
    share: float


class ToothBlows(Struct, frozen=True, array_like=True):
    """The hardest blow in each period of a gear's tooth. Its height is among the channel's `levels`."""

    regularity: float
    """The share of them that come one period after the last."""
    contrast: float
    """Their height over that of the hardest between them."""


class Velocity(Struct, frozen=True, array_like=True):
    """RMS over as much of the ISO band as the window shows, with any clear line under that band."""

    rms_mm_s: float
    low_hz: float
    high_hz: float
    """Between these, nothing was missed."""
    steadiness: float = 1.0
    """The level in the quietest part of the window over that of all: 1 for a tone, near 0 for a knock."""
    travel_mm_s: float = 0.0
    """RMS under the band, on the sensor's channel that has most. Moving axes and arms make it."""


class SlipSidebands(Struct, frozen=True, array_like=True):
    """The strongest steady beat in a current, among those that the motor's slip could cause."""

    offset_hz: float
    lower_db: float
    upper_db: float
    """Both relative to the supply line."""
    share: float
    """Of all the current's slow variation, that which is in this beat."""
    is_slip_known: bool
    """Whether the stated speed narrowed the search."""


class Supply(Struct, frozen=True, kw_only=True):
    """The alternating current of one motor."""

    channels: tuple[str, ...]
    frequency_hz: float
    negative_sequence: float | None
    """Over the positive sequence. None unless the channels are two or three phases of one supply."""
    dead_channel: str | None
    """A phase that draws next to nothing."""
    rotation_sideband: float | None
    """The line one shaft speed above the supply's, over the supply's. None without a speed."""
    sidebands: SlipSidebands | None
    """None when the window is too short to hold the beat."""
    slip_hz: float | None = None
    """By the stated speed. None without one, or where no induction motor could turn at it."""


class DefectRow(Struct, frozen=True, array_like=True):
    """In a sent spectrum, the harmonics of the rate near a bearing defect's that has the tallest."""

    source: str
    """Its label in the table of forcing frequencies."""
    hz: float
    clear: tuple[int, ...]
    """The harmonics that stand clear of the floor, and of the shafts' and the supply's lines."""
    velocity_mm_s: float
    acceleration_g: float
    """The row's RMS. An uncalibrated channel has its own unit for both."""

    @property
    def levels(self) -> dict[str, float]:
        """By the names under which a baseline learns them."""
        return {
            f"{self.source} velocity": self.velocity_mm_s,
            f"{self.source} acceleration": self.acceleration_g,
        }


class ChannelFeatures(Struct, frozen=True, kw_only=True, omit_defaults=True):
    channel: Channel
    indicators: dict[str, float]
    """Finite values only. `rms` and `peak` are in the channel's unit, mean removed."""
    band_levels_db: np.ndarray
    """float32 power in log-spaced bands, re 1 base unit. The edges depend on the sample rate alone."""
    envelope_peaks: tuple[Peak, ...] = ()
    """The rates at which the vibration swells and fades, as repeated impacts make it do. Rising."""
    bursts: Bursts | None = None
    races: tuple[RaceLines, ...] = ()
    """Measured only in a window of few samples, for the bearings on the sensor's shaft."""
    order_levels: np.ndarray | None = None
    mesh: Mesh | None = None
    """Only the first release's messages have these two, which are kept so that they open whole."""
    velocity: Velocity | None = None
    tallest_line_db: float | None = None
    """Over the spectrum's median. Measured only where the channel is so faint that it may be noise alone."""
    bridged: int = 0
    """How many blank samples were filled in from their neighbours."""
    levels: dict[str, float] = {}
    """The level of each comb of the train that the window resolves, by the comb's name.

    Each is a positive amplitude. A baseline learns them all, and history keeps none.
    """
    floors: dict[str, float] = {}
    """For a mesh's combs, the part of the level that is noise."""
    blows: dict[str, ToothBlows] = {}
    lines: np.ndarray | None = None
    """float32, shape (lines, 2): the frequency in hertz and the RMS velocity of the tallest clear lines."""
    defect_rows: tuple[DefectRow, ...] = ()

    @property
    def quantity(self) -> Quantity:
        return UNITS[self.channel.unit].quantity

    @property
    def base_rms(self) -> float:
        return self.indicators["rms"] * UNITS[self.channel.unit].to_base


class Features(Struct, frozen=True, kw_only=True, tag="features"):
    asset: str
    sensor: str
    start_us: int
    end_us: int
    sample_rate_hz: float
    profile: Profile
    context: Context
    rpm: float | None
    """The best known speed: refined or estimated from the signal where it shows, else as stated."""
    channels: tuple[ChannelFeatures, ...]
    """The sound channels. The others are in `sensor_problems`."""
    speed_source: SpeedSource | None = None
    speed_drift: float = 0.0
    """The share by which the speed rose from the window's start to its end, where order tracking found it."""
    envelope_reach_hz: float = 0.0
    """The fastest modulation that the sample rate let the envelope show."""
    supplies: tuple[Supply, ...] = ()
    sensor_problems: tuple[SensorProblem, ...] = ()
    model_inputs: tuple[ModelInput, ...] = ()
    received_us: int = 0
    backfill: bool = False
    origin: Origin | None = None
    if_hertz: "Features | None" = None
    """The vibration at 60 times the stated speed, where that is low enough to have been typed in hertz."""
    sent_spectrum: SpectrumKind | None = None
    """What came in place of a waveform. Its channels then have no peak, kurtosis, envelope or blows."""

    @property
    def stated_rpm(self) -> float | None:
        return stated_rpm(self.profile, self.context)

    @property
    def duration_s(self) -> float:
        return (self.end_us - self.start_us) / SECOND_US
