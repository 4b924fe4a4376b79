"""Reads what an asset's condition is made of, for the whole fleet in four queries."""

from collections import defaultdict
from collections.abc import Collection

import sqlalchemy as sa

from stethos_alarms.asset_condition import AssetCondition, asset_condition, urgency
from stethos_alarms.work_list import WorkItem, work_list
from stethos_common.errors import NotFound
from stethos_common.summaries import LatestHeadline
from stethos_store import alarms, contacts, history, registry


def conditions(connection: sa.Connection, only: Collection[str] | None, now_us: int) -> list[AssetCondition]:
    """Worst first."""
    latest: defaultdict[str, dict[str, LatestHeadline]] = defaultdict(dict)
    for each in history.headlines(connection, only):
        latest[each.asset][each.sensor] = each
    heard, open_alarms = contacts.of_assets(connection, only), alarms.open_by_asset(connection, only)
    found = [
        asset_condition(
            row.id, row.spec, row.out_of_service, latest[row.id], heard, open_alarms[row.id], now_us
        )
        for row in registry.declarations(connection, only)
    ]
    return sorted(found, key=urgency)


def conditions_and_work(
    connection: sa.Connection, only: Collection[str] | None, now_us: int
) -> tuple[list[AssetCondition], list[WorkItem]]:
    assets = conditions(connection, only, now_us)
    open_alarms = alarms.page(connection, limit=None, assets=only, statuses=alarms.OPEN_STATUSES)
    return assets, work_list(assets, open_alarms, now_us)


def at_site(
    connection: sa.Connection, only: Collection[str] | None, site: str | None
) -> Collection[str] | None:
    """`only`, narrowed to the assets of a site if one is named."""
    if site is None:
        return only
    sites = {row.id: row.spec.get("site") or "" for row in registry.declarations(connection, only)}
    found = [asset for asset, name in sites.items() if name.casefold() == site.casefold()]
    if not found:
        known = ", ".join(sorted(set(filter(None, sites.values())))[:20]) or "none"
        raise NotFound(f"no asset is at the site {site!r}: the sites are {known}")
    return found
