"""An asset as users declare it, in the API, in YAML or with command-line flags."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from msgspec.structs import replace
from pydantic import Field, model_validator

from stethos_common.bearing_specs import MAY_BE_STORED, BearingSpec, GeometrySpec, OrdersSpec
from stethos_common.bearings import NO_MAKERS_TABLE, BearingOrders, MakersTable
from stethos_common.declared import Declared, Identifier, Name, Positive
from stethos_common.errors import BadInput
from stethos_common.joint_channels import is_joint_unit
from stethos_common.limit_specs import BandSpec, LimitSpec
from stethos_common.limits import MAX_BANDS, MAX_CHANNELS, MAX_LIMITS, MAX_SENSORS, MAX_WINDOW_S
from stethos_common.profiles import (
    Channel,
    ChannelRole,
    Direction,
    Duty,
    Gear,
    GearKind,
    Mounting,
    Profile,
    Supply,
)
from stethos_common.templates import expand_template
from stethos_common.train_specs import MAX_SHAFTS, ShaftSpec, train_of
from stethos_common.trains import Bearing, GearStage, RvReducer, StrainWave, Train
from stethos_common.units import UNCALIBRATED, parse_unit

TELEMETRY_SENSOR = "telemetry"
Criticality = Literal["low", "medium", "high", "critical"]
CRITICALITIES: tuple[str, ...] = get_args(Criticality)


class GearSpec(Declared):
    kind: GearKind = "gear"
    teeth: Annotated[int, Field(ge=3, le=2000)] | None = None
    ratio: Positive | None = None

    @model_validator(mode="after")
    def _mesh_is_known(self) -> Self:
        if self.kind != "strain_wave" and self.teeth is None:
            raise ValueError("give the number of teeth on the input shaft's gear")
        return self


class ChannelSpec(Declared):
    unit: Name | None = None
    part: Name | None = None
    direction: Direction | None = None
    role: ChannelRole | None = None


class SensorSpec(Declared):
    unit: Name | None = None
    shaft: Identifier | None = None
    bearing: Name | None = None
    orders: OrdersSpec | None = None
    geometry: GeometrySpec | None = None
    gear: GearSpec | None = None
    rpm: Positive | None = None
    part: Name | None = None
    window_s: Annotated[float, Field(ge=0.05, le=MAX_WINDOW_S)] | None = None
    silent_after_s: Positive | None = None
    channels: Annotated[dict[Name, ChannelSpec], Field(max_length=MAX_CHANNELS)] = {}
    bands: Annotated[dict[Identifier, BandSpec], Field(max_length=MAX_BANDS)] = {}
    limits: Annotated[list[LimitSpec], Field(max_length=MAX_LIMITS)] = []

    @model_validator(mode="after")
    def _is_understood(self) -> Self:
        if sum(given is not None for given in (self.bearing, self.orders, self.geometry)) > 1:
            raise ValueError("give only one of bearing, orders and geometry")
        if taken := self.bands.keys() & {"rms", "peak", "crest_factor", "kurtosis", "velocity_rms_mm_s"}:
            raise ValueError(f"{min(taken)} is an indicator already: give the band another name")
        self.bearing_orders()
        if self.unit:
            parse_unit(self.unit)
        return self

    def own_bearing(self, makers: MakersTable = NO_MAKERS_TABLE) -> Bearing | None:
        if not (self.bearing or self.orders or self.geometry):
            return None
        spec = BearingSpec.model_construct(
            designation=self.bearing, orders=self.orders, geometry=self.geometry
        )
        return spec.bearing("bearing", makers)

    def bearing_orders(self) -> BearingOrders | None:
        bearing = self.own_bearing()
        return bearing.orders if bearing else None

    def waveform_channel(self, name: str, stated_unit: str | None = None) -> Channel:
        """`stated_unit` is what the file or message says. The declaration comes first."""
        spec = self.channels.get(name, _PLAIN_CHANNEL)
        unit = parse_unit(spec.unit or self.unit or stated_unit or UNCALIBRATED)
        return Channel(name, unit, spec.part or self.part, spec.direction, spec.role)

    def telemetry_channel(self, name: str, stated_unit: str | None = None) -> Channel:
        spec = self.channels.get(name, _PLAIN_CHANNEL)
        return Channel(name, spec.unit or stated_unit or "", spec.part or self.part, role=spec.role)


_PLAIN_CHANNEL = ChannelSpec.model_construct()


class AssetSpec(Declared):
    template: Name | None = Field(default=None, exclude=True)
    name: Name | None = None
    kind: Name = "machine"
    rpm: Positive | None = None
    line_hz: Positive | None = None
    poles: Annotated[int, Field(ge=2, le=200, multiple_of=2)] | None = None
    supply: Supply | None = None
    power_kw: Positive | None = None
    mounting: Mounting | None = None
    duty: Duty | None = None
    site: Name | None = None
    line: Name | None = None
    criticality: Criticality = "medium"
    external_id: Name | None = None
    simulated: bool = False
    shafts: Annotated[dict[Identifier, ShaftSpec], Field(max_length=MAX_SHAFTS)] = {}
    sensors: Annotated[dict[Identifier, SensorSpec], Field(max_length=MAX_SENSORS)] = {}

    @classmethod
    def parse(cls, data: Any, context: object = MAY_BE_STORED) -> Self:
        """Takes whatever an earlier release stored. `change_from` refuses the same in a new declaration."""
        return super().parse(data, context)

    @model_validator(mode="before")
    @classmethod
    def _from_template(cls, declaration: Any) -> Any:
        return expand_template(declaration)

    @model_validator(mode="after")
    def _waveform_units_are_known(self) -> Self:
        for name, sensor in self.sensors.items():
            if name != TELEMETRY_SENSOR:
                for channel, spec in sensor.channels.items():
                    if not is_joint_unit(spec.unit):
                        sensor.waveform_channel(channel)
            elif sensor.bands:
                raise ValueError("telemetry has no spectrum: declare bands on a sensor of waveforms")
        return self

    @model_validator(mode="after")
    def _sensors_are_on_the_train(self) -> Self:
        if self.shafts:
            train_of(self.shafts)
        for name, sensor in self.sensors.items():
            if sensor.shaft and sensor.shaft not in self.shafts:
                declared = ", ".join(self.shafts) or "none"
                raise ValueError(
                    f"sensor {name} is on the unknown shaft {sensor.shaft!r}: `shafts` declares {declared}"
                )
            if self.shafts and (sensor.rpm or sensor.gear):
                raise ValueError(
                    f"sensor {name} has its own rpm or gear, but the asset has `shafts`: "
                    "declare the transmission there, and give the sensor its `shaft`"
                )
        return self

    def change_from(self, stored: Mapping[str, Any] | None) -> Literal["created", "replaced", "unchanged"]:
        """What declaring this would do to the asset as it is stored or listed."""
        if stored is not None:
            declared = {key: stored[key] for key in stored.keys() & AssetSpec.model_fields}
            if self.parse(declared) == self:
                return "unchanged"
        for name, sensor in self.sensors.items():
            try:
                if sensor.orders:
                    sensor.orders.check_sequence()
            except BadInput as error:
                raise BadInput(f"sensors.{name}.orders: {error}") from None
        return "created" if stored is None else "replaced"

    def profile(self, sensor: SensorSpec, makers: MakersTable = NO_MAKERS_TABLE) -> Profile:
        place = self._place_in_train(sensor, makers) if self.shafts else self._own_place(sensor, makers)
        return replace(
            place,
            kind=self.kind,
            supply=self.supply,
            line_hz=self.line_hz,
            poles=self.poles,
            power_kw=self.power_kw,
            mounting=self.mounting,
            part=sensor.part,
            window_s=sensor.window_s,
            duty=self.duty,
            channels=tuple(sensor.channels),
            limits=tuple(each.limit() for each in sensor.limits),
            bands=tuple(each.band(name) for name, each in sensor.bands.items()),
        )

    def _own_place(self, sensor: SensorSpec, makers: MakersTable) -> Profile:
        bearing = sensor.own_bearing(makers)
        # A speed that no sensor declares came from a flag, and says nothing of a ratio.
        is_geared = sensor.rpm not in (None, self.rpm) and any(
            each.rpm == sensor.rpm for each in self.sensors.values()
        )
        return Profile(
            rpm=sensor.rpm or self.rpm,
            bearing=bearing.orders if bearing else None,
            gear=Gear(**sensor.gear.model_dump()) if sensor.gear else None,
            designation=bearing.designation if bearing and not bearing.orders else None,
            first_rpm=self.rpm if is_geared else None,
        )

    def _place_in_train(self, sensor: SensorSpec, makers: MakersTable) -> Profile:
        train = train_of(self.shafts, makers)
        shaft = train.shaft(sensor.shaft) if sensor.shaft else train.first
        if own := sensor.own_bearing(makers):
            shaft = replace(shaft, bearings=(own, *shaft.bearings))
        # Only a flag gives a train's sensor an `rpm`, and it is the first shaft's like any other.
        first_rpm = sensor.rpm or self.rpm
        return Profile(
            rpm=first_rpm * train.speeds[shaft.name] if first_rpm else None,
            bearing=next((each.orders for each in shaft.bearings if each.orders), None),
            gear=_nearest_gear(train, shaft.name),
            shafts=tuple(shaft if each.name == shaft.name else each for each in train.shafts),
            shaft=shaft.name,
        )


def _nearest_gear(train: Train, name: str) -> Gear | None:
    """The first mesh that this shaft drives, or else the one that drives it."""
    for driven in train.shafts:
        match driven.transmission if driven.driven_by == name else None:
            case GearStage() as stage:
                return Gear("gear", stage.driving_teeth, stage.ratio)
            case StrainWave(ratio):
                return Gear("strain_wave", None, ratio)
            case RvReducer(teeth, ratio):
                return Gear("rv", teeth, ratio)
    own = train.shaft(name).transmission
    if isinstance(own, GearStage) and own.driven_teeth:
        return Gear("gear", round(own.driven_teeth), own.driving_teeth / own.driven_teeth)
    return None
