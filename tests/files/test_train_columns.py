import pytest

from stethos_common.assets import AssetSpec
from stethos_common.errors import BadInput
from stethos_common.templates import NEEDS
from stethos_files.asset_lists import read_asset_list


def read(columns, *rows):
    return read_asset_list("\n".join((f"asset,{columns}", *rows)).encode())["a"]


def test_rows_of_shafts_and_sensors_declare_a_train():
    listed = read(
        "shaft,driven_by,Driving pulley (mm),Driven pulley (mm),belt_toothed,blades,"
        "de_bearing,nde_bearing,sensor",
        "a,motor,,,,,,6312,,m",
        ",motor,,,,,,,sleeve,",
        ",fan,motor,160,250,Yes,8,22220 E,,f",
    )
    belt = {"pulleys_mm": [160, 250], "toothed": True}
    shafts = {
        "motor": {"bearings": {"de": "6312", "nde": "sleeve"}},
        "fan": {"driven_by": "motor", "belt": belt, "blades": 8, "bearings": {"de": "22220 E"}},
    }
    sensors = {"m": {"shaft": "motor"}, "f": {"shaft": "fan"}}
    assert listed == AssetSpec.parse({"shafts": shafts, "sensors": sensors})


TRAINS = {
    "motor_pump": ("vanes", ["pump,5"], 1),
    "belt_fan": ("driving_pulley_mm,driven_pulley_mm", ["fan,160,320"], 2),
    "gearbox": ("driving_teeth,driven_teeth", ["output,20,60"], 3),
    "two_stage_gearbox": ("driving_teeth,driven_teeth", ["intermediate,20,60", "output,20,80"], 12),
    "planetary_gearbox": ("sun_teeth,planet_teeth,ring_teeth,planets", ["output,20,30,80,4"], 5),
    "strain_wave_joint": ("strain_wave_ratio", ["output,100"], 100),
    "rv_joint": ("rv_teeth,rv_ratio", ["output,18,121"], 121),
}


@pytest.mark.parametrize("template", NEEDS)
def test_a_template_becomes_a_train_with_its_numbers_and_is_refused_without(template):
    columns, rows, ratio = TRAINS[template]
    spec = read(f"template,rpm,shaft,{columns}", *(f"a,{template},1500,{row}" for row in rows))
    for sensor in spec.sensors.values():
        assert min(spec.profile(sensor).train.speeds.values()) == pytest.approx(1 / ratio)
    with pytest.raises(BadInput, match=f"template {template} needs {', '.join(NEEDS[template])}:"):
        AssetSpec.parse({"template": template})


@pytest.mark.parametrize(
    ("columns", "rows", "refusal"),
    [
        ("template", ["a,gearbox"], "line 2.*rpm; driving_teeth and driven_teeth on a row with shaft output"),
        ("vanes", ["a,5"], "line 2: vanes needs a shaft"),
        ("shaft,driving_teeth", ["a,m,", ",o,23"], "line 3: driven_teeth is blank"),
        ("shaft,belt_length_mm", ["a,o,900"], "line 2: driving_pulley_mm is blank"),
        ("shaft,vanes", ["a,m,2.5"], "line 2: vanes: .*whole number"),
        ("shaft,vanes", ["a,m,5", ",m,6"], "line 3: shaft m has another vanes"),
        ("shaft,de_bearing", ["a,m,XYZ"], "line 2: de_bearing: "),
        ("shaft,de_bearing", ["a,m,6205", ",m,6206"], "line 3: shaft m has another de_bearing"),
        ("shaft,driven_by", ["a,m,", ",o,n"], "line 3: driven_by 'n' is no shaft"),
        ("shaft,ratio", ["a,m,3"], "line 2: driven_by of shaft m is blank"),
        ("template,rpm,shaft", ["a,motor_pump,1500,pmup"], "line 2: driven_by of shaft pmup.*motor, pump"),
        ("sensor,shaft", ["a,de,m", ",de,o"], "line 3: shaft is 'o' here"),
        ("shaft,sun_teeth,planet_teeth,ring_teeth,planets", ["a,o,20,30,99,3"], "line 2: sun_teeth.*mesh"),
    ],
)
def test_a_refusal_names_the_row_and_the_column(columns, rows, refusal):
    with pytest.raises(BadInput, match=refusal):
        read(columns, *rows)
