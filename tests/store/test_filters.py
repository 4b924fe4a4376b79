import pytest
import sqlalchemy as sa

from stethos_common.assets import AssetSpec
from stethos_store import registry
from stethos_store.filters import LOT, among


@pytest.mark.parametrize("strangers", [0, LOT, 260_000])
def test_a_list_may_be_longer_than_the_parameters_of_a_query(database, strangers):
    def found(connection, *wanted):
        allowed = [*wanted, 'it\'s "none"', *(f"other-{n}" for n in range(strangers))]
        ids = registry.assets.c.id
        return sorted(connection.scalars(sa.select(ids).where(among(ids, allowed))))

    with database.write() as connection:
        for asset in ("pump", "fan", "007"):
            registry.put(connection, asset, AssetSpec())
        assert found(connection, "pump", "007") == ["007", "pump"]
        assert found(connection, "fan", "7") == ["fan"]
