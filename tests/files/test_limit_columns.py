import pytest

from stethos_common.assets import AssetSpec
from stethos_common.errors import BadInput
from stethos_files.asset_lists import read_asset_list

LIST = """\
Asset;Duty;Sensor;Channel;Role;Band;Band from order;Band to order;Band unit;Limit of;Above major;Below major
p;Steady;de;;;vane;4,8;5,2;mm/s;;2;
;;de;x;;;;;;kurtosis;6;
;;telemetry;oil;Process;;;;;;;-1,5
;;telemetry;oil;;;;;;;8;
;;telemetry;t1;Bearing temperature;;;;;;;
"""


def test_a_sheet_declares_what_the_same_yaml_would():
    de = {
        "channels": {"x": {}},
        "bands": {"vane": {"orders": [4.8, 5.2], "unit": "mm/s"}},
        "limits": [{"of": "vane", "above": {"major": 2}}, {"of": "x/kurtosis", "above": {"major": 6}}],
    }
    telemetry = {
        "channels": {"oil": {"role": "process"}, "t1": {"role": "bearing_temperature"}},
        "limits": [{"of": "oil", "above": {"major": 8}, "below": {"major": -1.5}}],
    }
    wanted = AssetSpec.parse({"duty": "steady", "sensors": {"de": de, "telemetry": telemetry}})
    assert read_asset_list(LIST.encode()) == {"p": wanted}


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("above_major", "3", "above_major needs a channel, a band or limit_of"),
        ("limit_of", "rms", "limit_of needs a value"),
        ("limit_of,above_major", "rms,high", "'high' in column 'above_major'"),
        ("limit_of,above_minor,above_major", "rms,5,3", "above_minor, above_major: above: a graver severity"),
        ("band,band_from_hz", "b,10", "band_to_hz is blank"),
        ("band,band_from_hz,band_to_hz", "b,20,10", "band_from_hz, band_to_hz: give the lower edge first"),
        ("band,above_major", "b,3", "band b needs either band_from_hz and band_to_hz, or band_from_order"),
        ("band_from_hz,band_to_hz", "10,20", "band_from_hz needs the band's name"),
        ("role", "current", "role needs a channel"),
        ("channel,role", "x,hot", "role: choose 'vibration'"),
        ("duty", "often", "duty: choose 'steady' or 'cyclic'"),
    ],
)
def test_a_refusal_names_the_row_and_the_column(columns, cells, cause):
    with pytest.raises(BadInput) as refusal:
        read_asset_list(f"asset,sensor,{columns}\np,nde\np,de,{cells}\n".encode())
    assert f"line 3: {cause}" in str(refusal.value)
