"""A recording's checked description: its asset, its sensors and how to read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from stethos_common.assets import TELEMETRY_SENSOR, AssetSpec, SensorSpec
from stethos_common.bearings import NO_MAKERS_TABLE, MakersTable
from stethos_common.errors import BadInput
from stethos_files.failures import listing
from stethos_files.options import ReadOptions

DEFAULT_ASSET = "file"
DEFAULT_SENSOR = "sensor"


@dataclass(frozen=True, kw_only=True)
class Setup:
    options: ReadOptions
    asset_id: str
    asset: AssetSpec
    sensor_id: str | None
    """The sensor that the file belongs to. Without it, the asset's sensors each take their own columns."""
    sensor_overrides: dict[str, Any]
    """Fields of `SensorSpec` that come before those of the asset's sensors."""
    start_us: int | None
    """When the recording starts. It moves a recording that has dates of its own too."""
    makers: MakersTable = NO_MAKERS_TABLE
    plant: Mapping[str, AssetSpec] = field(default_factory=dict)
    """The asset file's assets, where none was chosen. The recording must then name its machines."""

    def of_one_machine(self) -> Self:
        if self.plant:
            raise BadInput(
                f"it names no machine, so pass --asset with one of its assets: {listing(list(self.plant))}"
            )
        return self

    def sensor(self, sensor_id: str) -> SensorSpec:
        declared = self.asset.sensors.get(sensor_id)
        given = declared.model_dump(exclude_none=True) if declared else {}
        if self.sensor_overrides.keys() & {"bearing", "orders"}:
            given = {
                key: value for key, value in given.items() if key not in {"bearing", "orders", "geometry"}
            }
        if "unit" in self.sensor_overrides:
            for channel in given.get("channels", {}).values():
                channel.pop("unit", None)
        return SensorSpec.parse(given | self.sensor_overrides)

    def columns_by_sensor(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """Which of a waveform's columns belong to which sensor."""
        sensors = {name: spec for name, spec in self.asset.sensors.items() if name != TELEMETRY_SENSOR}
        if self.sensor_id:
            sensors = {self.sensor_id: self.sensor(self.sensor_id)}
        owners = {
            channel.casefold(): name for name, spec in sensors.items() for channel in spec.channels or [name]
        }
        if len(sensors) <= 1:
            sensor_id = next(iter(sensors), DEFAULT_SENSOR)
            others = {name.casefold() for name in self.asset.sensors if name != sensor_id} | {
                channel.casefold() for spec in self.asset.sensors.values() for channel in spec.channels
            }
            own = [name for name in columns if name.casefold() in owners or name.casefold() not in others]
            return {sensor_id: list(columns) if self.options.channels or not own else own}
        claims = [channel.casefold() for name, spec in sensors.items() for channel in spec.channels or [name]]
        shares: dict[str, list[str]] = {}
        for column in columns:
            if claims.count(column.casefold()) != 1:
                raise BadInput(
                    f"column {column!r} does not belong to just one of the sensors {', '.join(sensors)}: "
                    "pass --sensor, or list it under one sensor's channels"
                )
            shares.setdefault(owners[column.casefold()], []).append(column)
        return shares
