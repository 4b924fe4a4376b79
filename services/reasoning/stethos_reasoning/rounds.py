"""A route's rhythm, from its readings' own times. Times of receipt show it only after the second round."""

from collections.abc import Collection

import sqlalchemy as sa

from stethos_alarms.silence import with_limit
from stethos_store import contacts, history, registry

# A point may be read again on the spot, and only its first reading tells of the rounds.
LAST_READINGS = 4


def allow_for_rounds(connection: sa.Connection, sensors: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Puts off the silence of those whose rounds lie further apart than was known, and gives them."""
    contacts.lock(connection)
    assets = {asset for asset, _ in sensors}
    limits_s = {
        row.id: registry.silence_limits_s(row.spec) for row in registry.declarations(connection, assets)
    }
    slower = []
    for (asset, sensor), contact in contacts.of_assets(connection, assets).items():
        is_declared = limits_s.get(asset, {}).get(sensor)
        if (asset, sensor) not in sensors or is_declared or contact.heard_for_s is None:
            continue
        gap_s = _between_rounds_s(connection, asset, sensor)
        # One that has been heard for longer has shown its own rhythm, which other channels may quicken.
        if gap_s > max(contact.heard_for_s, contact.longest_gap_s or 0):
            slower.append(with_limit(contact._replace(longest_gap_s=gap_s), None))
    contacts.save(connection, slower)
    return {(contact.asset, contact.sensor) for contact in slower}


def _between_rounds_s(connection: sa.Connection, asset: str, sensor: str) -> float:
    last = history.page(connection, asset, sensor=sensor, limit=LAST_READINGS, newest_first=True)
    return max((each.between_rounds_s for each in last if each.is_seldom), default=0.0)
