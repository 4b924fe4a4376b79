"""An uploaded recording, with what the sender says of it and of its machine, as files for the readers."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple

import yaml
from pydantic import Field

from stethos_common.assets import AssetSpec, SensorSpec
from stethos_common.bearing_specs import GeometrySpec
from stethos_common.declared import Name, Positive
from stethos_common.errors import BadInput
from stethos_common.profiles import Duty, Mounting
from stethos_files.flags import Flags, options_model
from stethos_files.setups import DEFAULT_SENSOR

_Options: Any = options_model("upload")
_OF_THE_ASSET = {"kind", "power_kw", "mounting", "duty", "poles"}


class Upload(_Options):
    name: Annotated[Name, Field(description="The file's name, whose ending tells its format.")]
    baseline: Annotated[Name | None, Field(description="The name of a healthy recording.")] = None
    baseline_bytes: Annotated[int, Field(ge=0, description="How much of the body's end is that one.")] = 0
    kind: Name | None = None
    power_kw: Positive | None = None
    mounting: Mounting | None = None
    duty: Duty | None = None
    poles: int | None = None
    window_s: Positive | None = None
    balls: int | None = None
    ball_diameter_mm: Positive | None = None
    pitch_diameter_mm: Positive | None = None
    contact_angle_deg: float | None = None

    def asset(self) -> dict[str, Any]:
        """What an asset file would say."""
        asset = self.model_dump(include=_OF_THE_ASSET, exclude_none=True)
        sensor = self.model_dump(include={"window_s"}, exclude_none=True)
        if geometry := self.model_dump(include=set(GeometrySpec.model_fields), exclude_none=True):
            if self.bearing or self.orders:
                raise BadInput("give only one of the bearing's designation, its orders and its geometry")
            if not (self.balls and self.ball_diameter_mm and self.pitch_diameter_mm):
                raise BadInput("a bearing's geometry needs its balls, their diameter and the pitch diameter")
            sensor["geometry"] = GeometrySpec.parse(geometry).model_dump()
        if sensor:
            SensorSpec.parse(sensor)
            asset["sensors"] = {DEFAULT_SENSOR: sensor}
        AssetSpec.parse(asset)
        return asset


class UploadedFiles(NamedTuple):
    recording: Path
    baselines: list[Path]
    flags: Flags


@contextmanager
def as_files(upload: Upload, content: bytes) -> Iterator[UploadedFiles]:
    """A refusal from within names the sender's files, and not the server's folder."""
    if bool(upload.baseline) != bool(upload.baseline_bytes) or upload.baseline_bytes > len(content):
        raise BadInput("a baseline needs its name, and its size in `baseline_bytes`: it follows the file")
    split = len(content) - upload.baseline_bytes
    with tempfile.TemporaryDirectory(prefix="stethos-upload-") as folder:
        names = {_write(Path(folder, "upload"), upload.name, content[:split]): upload.name}
        if upload.baseline:
            names[_write(Path(folder, "healthy-upload"), upload.baseline, content[split:])] = upload.baseline
        asset_file = Path(folder, "asset.yaml")
        asset_file.write_text(yaml.safe_dump(upload.asset()))
        flags = Flags(**upload.model_dump(include=set(_Options.model_fields)), asset_file=asset_file)
        recording, *baselines = names
        try:
            yield UploadedFiles(recording, baselines, flags)
        except BadInput as error:
            message = str(error)
            for path, name in reversed(names.items()):
                message = message.replace(str(path), name).replace(path.name, name)
            raise type(error)(message) from None


def _write(stem: Path, name: str, content: bytes) -> Path:
    """`name` only tells the format."""
    # Of `pump.parquet.gz`, both endings tell it.
    endings = PurePosixPath(name).suffixes[-2 if name.casefold().endswith(".gz") else -1 :]
    path = stem.with_name(stem.name + re.sub(r"[^A-Za-z0-9.]", "_", "".join(endings)[-16:]))
    path.write_bytes(content)
    return path
