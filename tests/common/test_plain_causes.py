import pytest

from stethos_common.assets import AssetSpec
from stethos_common.errors import BadInput


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ({"sensors": {"drive end": {}}}, "sensors.drive end: use only letters, digits, dots, dashes and"),
        ({"rpm": "fast"}, "rpm: give a number, such as 7.5"),
        ({"rpm": 0}, "rpm: give a number above 0"),
        ({"rpm": 1e9}, "rpm: give 10,000,000 or less"),
        ({"poles": 3}, "poles: give a multiple of 2"),
        ({"name": ""}, "name: this must not be empty"),
        ({"name": "n" * 201}, "name: use at most 200 characters"),
        ({"rmp": 1}, "rmp: no such field"),
        ({"mounting": "soft"}, "mounting: choose 'rigid' or 'flexible'"),
        ({"sensors": {"de": {"geometry": {}}}}, "sensors.de.geometry.balls: this is required"),
        ({"sensors": ["de"]}, "sensors: give named fields"),
    ],
)
def test_a_refusal_says_where_and_what_to_give(declaration, message):
    with pytest.raises(BadInput) as refusal:
        AssetSpec.parse(declaration)
    assert str(refusal.value).startswith(message)
