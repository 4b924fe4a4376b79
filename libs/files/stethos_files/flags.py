"""What a user says about a recording: how to read it, and which machine it comes from."""

# ruff: noqa: RUF009  (`option` gives a dataclass field)
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from zoneinfo import ZoneInfo

from pydantic import Field, create_model

from stethos_common.assets import TELEMETRY_SENSOR, AssetSpec
from stethos_common.bearings import NO_MAKERS_TABLE, MakersTable
from stethos_common.clock import to_us
from stethos_common.declared import Declared, Identifier, Name, Positive
from stethos_common.errors import BadInput
from stethos_files.asset_files import read_asset_file
from stethos_files.bearing_tables import MAX_TABLE_BYTES, read_bearing_table
from stethos_files.failures import naming
from stethos_files.options import Interface, ReadOptions, option
from stethos_files.setups import DEFAULT_ASSET, DEFAULT_SENSOR, Setup


@dataclass(frozen=True, kw_only=True)
class Flags(ReadOptions):
    """`setup` checks the values, so that one bad row of a manifest does not stop the others."""

    unit: Name | None = option("--unit", "U", "Unit of the samples, such as g, mg, m/s2, mm/s or A.")
    # A watched folder takes the machine from the declared asset.
    bearing: Name | None = option(
        "--bearing", "TYPE", "Bearing designation, such as 6205.", not_in=["folder"]
    )
    orders: tuple[Positive, ...] | None = option(
        "--orders", "BPFO,BPFI,BSF,FTF", "Defect frequencies as multiples of shaft speed.", not_in=["folder"]
    )
    line_hz: Positive | None = option(
        "--line-hz", "HZ", "Supply frequency, for motor current.", not_in=["folder"]
    )
    # An upload must never name a file on the server.
    asset_file: Path | str | None = option(
        "--asset-file", "YAML", "The asset's description. Flags come before it.", not_in=["upload", "folder"]
    )
    bearing_table: Path | str | None = option(
        "--bearing-table", "CSV", "Makers' orders for bearing designations.", not_in=get_args(Interface)
    )
    asset: Identifier | None = option(
        "--asset", "ID", "The asset that the recording belongs to.", not_in=["upload"]
    )
    sensor: Identifier | None = option(
        "--sensor", "ID", "The sensor that the recording belongs to.", not_in=["upload"]
    )
    start: str | datetime | None = option(
        "--start",
        "TIME",
        "When the recording starts, in ISO 8601. In --time-zone unless it says.",
        not_in=get_args(Interface),
    )

    def __post_init__(self) -> None:
        channels = [self.channels] if isinstance(self.channels, str) else self.channels
        object.__setattr__(
            self, "channels", None if channels is None else tuple(dict.fromkeys(map(str, channels))) or None
        )
        # A table of assets gives 6205 as a NumPy integer.
        object.__setattr__(self, "bearing", None if self.bearing is None else str(self.bearing))

    def over(self, defaults: "Flags") -> "Flags":
        """These values where they are given, and those of `defaults` elsewhere."""
        if self.bearing is not None or self.orders is not None:
            defaults = replace(defaults, bearing=None, orders=None)
        return replace(defaults, **_given(vars(self)))

    def setup(self) -> Setup:
        """The checked form, with the asset file read."""
        for name in options_of_type(float):
            if isinstance(value := getattr(self, name), str):
                raise BadInput(f"{name} is the text {value!r}: give a number")
        flags = Flags(**dict(_CheckedFlags.parse(vars(self))))
        assets = flags._read_assets()
        plant = {str(name): asset for name, asset in assets.items()} if len(assets) > 1 else {}
        asset_id, asset = (None, AssetSpec.model_construct()) if plant else assets.popitem()
        overrides = {"unit": flags.unit, "bearing": flags.bearing, "orders": flags.orders}
        start = None if self.start is None else parse_moment(self.start, "start", flags.time_zone)
        setup = Setup(
            options=flags,
            asset_id=asset_id or DEFAULT_ASSET,
            asset=asset,
            sensor_id=flags.sensor,
            sensor_overrides=_given(overrides | {"rpm": flags.rpm or None}),
            start_us=None if start is None else to_us(start),
            makers=flags._read_bearing_table(),
            plant=plant,
        )
        # A wrong unit or bearing is reported before any file is opened.
        setup.sensor(DEFAULT_SENSOR)
        return setup

    def _read_bearing_table(self) -> MakersTable:
        if not self.bearing_table:
            return NO_MAKERS_TABLE
        path = Path(self.bearing_table)
        with naming(path), path.open("rb") as file:
            return _bearing_table(file.read(MAX_TABLE_BYTES + 1))

    def _read_assets(self) -> dict[str | None, AssetSpec]:
        assets = {self.asset: AssetSpec.model_construct()}
        if self.asset_file:
            assets = read_asset_file(Path(self.asset_file), self.asset)
            asset, *others = assets.values()
            if not others and asset.sensors and self.sensor not in {None, TELEMETRY_SENSOR, *asset.sensors}:
                raise BadInput(
                    f"{self.asset_file} has no sensor {self.sensor!r}: it has {', '.join(asset.sensors)}"
                )
        if self.line_hz is None:
            return assets
        supply = {"line_hz": self.line_hz}
        return {name: AssetSpec.parse(asset.model_dump() | supply) for name, asset in assets.items()}


# Each row of a manifest asks again.
_bearing_table = lru_cache(maxsize=1)(read_bearing_table)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def plain_type(annotation: Any) -> Any:
    """Without its limits, and without `None`. A choice among words is a `str`."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = get_args(annotation)[0]
    return str if get_origin(annotation) is Literal else get_origin(annotation) or annotation


def options_of_type(kind: type, interface: Interface | None = None) -> list[str]:
    return [
        each.name
        for each in fields(Flags)
        if plain_type(each.type) is kind and interface not in each.metadata["not_in"]
    ]


def options_model(interface: Interface | None = None) -> Any:
    """A model of the options that an interface takes, to which it may add fields of its own."""
    definitions: dict[str, Any] = {
        each.name: (each.type, Field(None, description=each.metadata["help"]))
        for each in fields(Flags)
        if interface not in each.metadata["not_in"]
    }
    return create_model("Options", __base__=Declared, **definitions)


_CheckedFlags = options_model()


def parse_moment(moment: datetime | str, name: str, zone: str | None = None) -> datetime:
    """A time that states no zone is in `zone`, or else UTC, as it is in files."""
    try:
        parsed = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment)
    except (TypeError, ValueError):
        raise BadInput(f"{name} {moment}: give a time such as 2027-01-01T08:00:00Z") from None
    return parsed.replace(tzinfo=parsed.tzinfo or (ZoneInfo(zone) if zone else UTC))
