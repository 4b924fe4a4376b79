"""A list of assets in CSV: a row for each asset, or for its shafts, sensors, channels, bands or limits."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from stethos_common.assets import AssetSpec, ChannelSpec
from stethos_common.declared import Declared, Identifier
from stethos_common.errors import BadInput, TooLarge
from stethos_files import limit_columns, train_columns
from stethos_files.columns import words
from stethos_files.failures import naming
from stethos_files.list_updates import updated
from stethos_files.records import read_records

MAX_ASSETS = 2000

_ASSET = tuple(name for name in AssetSpec.model_fields if name not in {"sensors", "shafts", "template"})
# Where each column's value goes, within an asset's or a sensor's declaration.
_OF_ASSET = {name: (name,) for name in ("template", *_ASSET)}
_OF_SENSOR = {
    **{name: (name,) for name in ("unit", "bearing", "part", "window_s", "silent_after_s")},
    **{name: ("orders", name) for name in ("bpfo", "bpfi", "bsf", "ftf")},
    **{
        name: ("geometry", name)
        for name in ("balls", "ball_diameter_mm", "pitch_diameter_mm", "contact_angle_deg")
    },
    **{f"gear_{name}": ("gear", name) for name in ("kind", "teeth", "ratio")},
    "sensor_rpm": ("rpm",),
}
_OF_CHANNEL = ("unit", "part", "direction", "role")
_ONLY_OF_CHANNEL = ("direction", "role")
_COLUMNS = (
    "asset",
    "sensor",
    "channel",
    *_ONLY_OF_CHANNEL,
    *_OF_ASSET,
    *_OF_SENSOR,
    *limit_columns.COLUMNS,
    *train_columns.COLUMNS,
    "notes",
)
_WORDS = {"criticality", "mounting", "duty", "supply", "direction", "role", "gear_kind"}
_WORDS |= set(train_columns.WORDS)
_NUMBERS = {"rpm", "line_hz", "poles", "power_kw", *_OF_SENSOR} - {"unit", "bearing", "part", "gear_kind"}
_NUMBERS |= {*limit_columns.NUMBERS, *train_columns.NUMBERS}


class _Row(Declared):
    asset: Identifier


def read_asset_list(data: bytes, stored: Mapping[str, dict[str, Any]] | None = None) -> dict[str, AssetSpec]:
    """An asset that is among the `stored` declarations keeps all that the list says nothing of."""
    declarations: dict[str, dict[str, Any]] = {}
    first_lines: dict[str, int] = {}
    shaft_lines: defaultdict[str, dict[str, int]] = defaultdict(dict)
    asset = ""
    for record in read_records(data, "asset", _column_name, _NUMBERS):
        texts = {name: cell for name, cell in record.cells.items() if cell and name not in _NUMBERS}
        texts |= {name: texts[name].casefold().replace(" ", "_") for name in _WORDS & texts.keys()}
        with naming(f"line {record.line}"):
            if spoilt := [text for name, text in texts.items() if "\ufffd" in text and name != "notes"]:
                raise BadInput(f"{spoilt[0]!r} is not UTF-8 text: save the list as CSV UTF-8")
            # A sheet often names the asset only on the first row of its sensors and shafts.
            above = asset if texts.keys() & {"sensor", "shaft"} else ""
            asset = _Row.parse({"asset": texts.get("asset", above)}).asset
            first_lines.setdefault(asset, record.line)
            if "shaft" in texts:
                shaft_lines[asset].setdefault(texts["shaft"], record.line)
            # Checked here, so that a refusal names this row and not the asset's first.
            ChannelSpec.parse({name: texts[name] for name in _ONLY_OF_CHANNEL if name in texts})
            if "duty" in texts:
                AssetSpec.parse({"duty": texts["duty"]})
            _add(declarations.setdefault(asset, {}), texts | record.numbers)
        if len(declarations) > MAX_ASSETS:
            raise TooLarge(f"the list has over {MAX_ASSETS} assets: import it in parts")
    specs = {}
    for asset, listed in declarations.items():
        declaration = updated((stored or {}).get(asset, {}), listed)
        with naming(f"asset {asset} (line {first_lines[asset]})"):
            train_columns.check_template_needs(declaration)
            train_columns.check_drivers(declaration, shaft_lines[asset])
            specs[asset] = AssetSpec.parse(declaration)
    return specs


def _column_name(heading: str) -> str:
    name = words(heading.casefold()).replace(" ", "_")
    name = "notes" if name in {"note", "remark", "remarks", "comment", "comments"} else name
    if name not in _COLUMNS:
        raise BadInput(f"unknown column {heading!r}: the columns are {', '.join(_COLUMNS)}")
    return name


def _add(declaration: dict[str, Any], values: dict[str, Any]) -> None:
    sensor, channel = values.get("sensor"), values.get("channel")
    for name, value in values.items():
        place: tuple[str, ...]
        if name in _OF_ASSET:
            place = _OF_ASSET[name]
        elif name in {"asset", "notes"} or name in train_columns.COLUMNS:
            continue
        elif sensor is None or (name in _ONLY_OF_CHANNEL and channel is None):
            raise BadInput(f"{name} needs a {'channel' if sensor else 'sensor'} on its row")
        elif name in limit_columns.COLUMNS:
            continue
        elif name == "sensor":
            place, value = ("sensors", sensor), {}
        elif name == "channel":
            place, value = ("sensors", sensor, "channels", value), {}
        elif channel and name in _OF_CHANNEL:
            place = ("sensors", sensor, "channels", channel, name)
        else:
            place = ("sensors", sensor, *_OF_SENSOR[name])
        holder = declaration
        for step in place[:-1]:
            holder = holder.setdefault(step, {})
        if (earlier := holder.setdefault(place[-1], value)) != value and value != {}:
            raise BadInput(f"{name} is {value!r} here, but {earlier!r} on an earlier row")
    train_columns.add(declaration, values)
    if sensor:
        limit_columns.add(declaration["sensors"][sensor], values)
