"""An asset's train for its drawing and its editor, whether it has `shafts` or its sensors declare it."""

from typing import Any

from stethos_common.assets import TELEMETRY_SENSOR, AssetSpec, GearSpec
from stethos_common.profiles import OWN_SHAFT
from stethos_common.train_specs import train_of


def train_view(spec: AssetSpec) -> dict[str, Any]:
    """`shafts` are as an asset declares them, each after its driver. `sensors` gives each one's shaft."""
    return _declared(spec) if spec.shafts else _from_sensors(spec)


def _declared(spec: AssetSpec) -> dict[str, Any]:
    train = train_of(spec.shafts)
    return {
        "rpm": spec.rpm,
        "shafts": [
            {
                "name": shaft.name,
                "rpm": spec.rpm and spec.rpm * train.speeds[shaft.name],
                "declared": spec.shafts[shaft.name].model_dump(exclude_defaults=True),
            }
            for shaft in train.shafts
        ],
        # Telemetry that names no shaft is of the whole machine.
        "sensors": {
            name: sensor.shaft or (None if name == TELEMETRY_SENSOR else train.first.name)
            for name, sensor in spec.sensors.items()
        },
    }


def _from_sensors(spec: AssetSpec) -> dict[str, Any]:
    """Sensors of one speed share a shaft, and each different gear drives a shaft of its own."""
    first_rpm = spec.rpm or next((sensor.rpm for sensor in spec.sensors.values() if sensor.rpm), None)
    shafts: list[dict[str, Any]] = [{"name": OWN_SHAFT, "rpm": first_rpm, "declared": {}}]

    def shaft_for(declared: dict[str, Any], rpm: float | None) -> str:
        if all(each["declared"] != declared for each in shafts):
            shafts.append({"name": f"{OWN_SHAFT}_{len(shafts) + 1}", "rpm": rpm, "declared": declared})
        return next(each["name"] for each in shafts if each["declared"] == declared)

    places: dict[str, str | None] = {}
    for name, sensor in spec.sensors.items():
        rpm, place = sensor.rpm or first_rpm, OWN_SHAFT
        if rpm and first_rpm and rpm != first_rpm:
            place = shaft_for({"driven_by": OWN_SHAFT, "ratio": round(first_rpm / rpm, 6)}, rpm)
        if gear := sensor.gear:
            shaft_for(
                {"driven_by": place, **_transmission(gear)}, rpm / gear.ratio if rpm and gear.ratio else None
            )
        places[name] = None if name == TELEMETRY_SENSOR else place
    return {"rpm": first_rpm, "shafts": shafts, "sensors": places}


def _transmission(gear: GearSpec) -> dict[str, Any]:
    """A number that the sensor leaves out is None."""
    if gear.kind == "gear":
        return {"gear": [gear.teeth, round(gear.teeth * gear.ratio) if gear.teeth and gear.ratio else None]}
    return {gear.kind: {"ratio": gear.ratio} | ({"teeth": gear.teeth} if gear.kind == "rv" else {})}
