"""Asset files, plant files, lists of assets and makers' tables of bearings."""

import contextlib
import functools

import yaml

from stethos_common import wire
from stethos_common.assets import AssetSpec
from stethos_files.asset_files import read_asset_file
from stethos_files.asset_lists import read_asset_list
from stethos_files.bearing_tables import read_bearing_table
from stethos_files.plant_file import PlantFile
from stethos_ingest.parts import declared_sources
from stethos_reasoning.parts import declared_outputs
from tests.fuzz.mangling import mangled_bytes, mangled_csv, mangled_document

TRAIN = yaml.safe_load("""
kind: fan
rpm: 1485
line_hz: 50
poles: 4
shafts:
  motor: {bearings: {de: 6312, nde: {orders: [3.05, 4.95, 1.99, 0.38]}}}
  idler: {driven_by: motor, gear: [23, 71]}
  carrier: {driven_by: idler, planetary: {sun: 21, planet: 39, ring: 99, planets: 3}}
  pump: {driven_by: carrier, vanes: 5, bearings: {de: sleeve}}
  fan: {driven_by: motor, belt: {pulleys_mm: [160, 250], length_mm: 1800}, blades: 8}
  arm: {driven_by: motor, strain_wave: {ratio: 100}}
sensors:
  de:
    unit: g
    shaft: motor
    bands: {vane: {orders: [4.8, 5.2], unit: mm/s}}
    limits: [{of: vane, above: {major: 2}}]
  telemetry: {channels: {oil: {unit: bar}}, limits: [{of: oil, below: {major: 1.5}}]}
""")
ASSETS = [
    TRAIN,
    *yaml.safe_load("""
- {template: motor, rpm: 1480, power_kw: 55, sensors: {de: {bearing: 6205, window_s: 2}}}
- {template: belt_fan, rpm: 1485, shafts: {fan: {belt: {pulleys_mm: [160, 250]}, blades: 8}}}
- sensors:
    de: {geometry: {balls: 9, ball_diameter_mm: 7.9, pitch_diameter_mm: 39}}
    gears: {gear: {teeth: 23, ratio: 3}, rpm: 500}
    current: {unit: A, channels: {u: {part: stator}}}
"""),
]
CONNECTIONS = yaml.safe_load("""
sources:
- type: mqtt
  url: mqtts://broker.example:8883
  tls: {ca_file: ca.pem}
  topics:
  - {topic: "{asset}/{sensor}", time: t, time_zone: UTC, sample_rate: fs, channels: {x: "a[0].x"}}
  - {topic: raw, asset: a, sensor: de, binary: {header: {t: uint64}}, time: t, channels: [x], sample_rate: 99}
- {type: sparkplug, url: "mqtt://broker.example", devices: [{group: g, node: n, asset: a, values: [Oil]}]}
- {type: opcua, url: "opc.tcp://plc.example", nodes: [{asset: a, rpm: "ns=2;s=Speed", hold_s: 5}]}
- {type: websocket, url: "ws://device.example", send: [start], messages: [{asset: a, values: {oil: oil}}]}
- {type: folder, path: drop, pattern: "{asset}/*.csv", time_in_name: "%Y%m%d.csv", time_zone: UTC}
- type: modbus
  url: modbus://gateway.example
  devices:
  - asset: a
    unit_id: 3
    first_address: 1
    word_order: low_first
    no_value: [-999.9, "0x8000"]
    rpm: speed
    registers:
      speed: {reference: 40001, type: float32}
      oil: {input: 7, type: int16, scale: 0.1, offset: -40, unit: °C}
      running: {holding: "0x10", bit: 3}
outputs:
- {type: slack, url: "https://chat.example/services/T0/B0/x"}
- {type: teams, url: "https://chat.example/workflows/1/triggers/manual/paths/invoke?sig=x"}
- type: mail
  url: smtp://mail.example
  username: a
  oauth: {token_url: "https://id.example/token", client_id: a, client_secret: b}
  from: a@plant.example
  to: b@plant.example
- {type: webhook, url: "https://mes.example", secret: whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA, headers: {K: k}}
- {type: mqtt, url: "mqtt://broker.example", topic: "faults/{asset}", events: [raised]}
- {type: mail, url: "smtp://mail.example", from: a@plant.example, to: [b@plant.example], assets: [pump-*]}
""")
WORDS = [
    "motor",
    "fan",
    "idler",
    "robot",
    "two_stage_gearbox",
    "6205",
    "NU 2299999",
    "sleeve",
    "g",
    "de",
    "oil",
]
YAML = [
    "&a ",
    "*a ",
    "<<: *a\n",
    "? ",
    "!!binary ",
    "!!set ",
    "!!omap ",
    "!!int ",
    "!!null ",
    "!x ",
    "[",
    "{",
    "- ",
    "\t",
]
YAML += [
    "---\n",
    "%YAML 9.9\n",
    "= ",
    "~: ",
    "[a]: ",
    '"\\U99999999"',
    '"\\ud800"',
    "&a [*a] ",
    "\x85",
    "\x07",
]
LISTS = [
    "asset,template,name,rpm,sensor,bearing,channel,direction\n"
    "fan-1,motor,East fan,1485,de,6205,z,axial\n,,,,nde,6203,,",
    "asset,template,rpm,shaft,driving_pulley_mm,driven_pulley_mm,driving_teeth,driven_teeth,blades,de_bearing\n"
    "fan-2,belt_fan,1485,fan,160,250,,,8,22220 E\nmixer,two_stage_gearbox,1480,motor,,,,,,6312\n"
    ",,,intermediate,,,23,71,,\n,,,output,,,19,80,,",
    "asset,rpm,sensor,unit,channel,band,band_from_order,band_to_order,band_unit,"
    "limit_of,above_moderate,below_major\n"
    "pump,1770,de,g,,vane,4.8,5.2,mm/s,,2,\n,,de,,,,,,,velocity_rms_mm_s,3.5,\n,,telemetry,bar,oil,,,,,,,1.5",
    "asset,shaft,driven_by,sensor,bpfo,bpfi,bsf,ftf\nmill,motor,,de,3.05,4.95,1.99,0.38\n,drum,motor,,,,,",
]
BEARINGS = """designation,maker,bpfo,bpfi,bsf,ftf,balls,ball_diameter_mm,pitch_diameter_mm,contact_angle_deg
22220 E,SKF,8.2,10.8,3.5,0.43,,,,
6205,,,,,,9,7.9,39,0"""


def _write_yaml(rng, path, document):
    text = yaml.safe_dump(
        mangled_document(rng, document, WORDS), default_flow_style=rng.choice([None, False])
    )
    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        at = text.find(" ", rng.randrange(len(text))) + 1
        text = text[:at] + rng.choice(YAML) + text[at:]
    path.write_bytes(mangled_bytes(rng, text.encode()) if rng.random() < 0.1 else text.encode())


def _put_to_use(assets):
    """What is taken can be stored and read again, and can travel with each window."""
    for asset in assets:
        assert AssetSpec.parse(asset.model_dump(mode="json")).model_dump_json() == asset.model_dump_json()
        for sensor in asset.sensors.values():
            profile = asset.profile(sensor)
            assert wire.decode(wire.encode(profile), type(profile)) == profile


def _asset_file(rng, path):
    _write_yaml(rng, path, rng.choice(ASSETS))
    _put_to_use(read_asset_file(path, None).values())


def _plant_file(rng, path):
    section = rng.choice(list(CONNECTIONS))
    document = {"assets": {"a": ASSETS[1]}, section: {"one": rng.choice(CONNECTIONS[section])}}
    _write_yaml(rng, path, document)
    plant = PlantFile(path)
    _put_to_use(plant.assets().values())
    for each in (declared_sources(plant, plant.assets()) | declared_outputs(plant, on_kafka=False)).values():
        assert each.address


def _asset_list(rng, path):
    _put_to_use(read_asset_list(mangled_csv(rng, rng.choice(LISTS).splitlines(), WORDS)).values())


def _bearing_table(rng, path):
    read_bearing_table(mangled_csv(rng, BEARINGS.splitlines(), WORDS))


def _attempt(path, rng):
    rng.choice([_asset_file, _asset_file, _plant_file, _plant_file, _asset_list, _bearing_table])(rng, path)


@contextlib.contextmanager
def attempts(folder):
    yield functools.partial(_attempt, folder / "plant.yaml")
