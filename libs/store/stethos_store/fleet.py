"""Reads what an asset's condition is made of, for a thousand assets in four queries."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import sqlalchemy as sa

from stethos_alarms.asset_condition import AssetCondition, asset_condition, holds_until_us, urgency
from stethos_alarms.work_list import WorkItem, may_need_work, priority, work_list
from stethos_common.errors import NotFound
from stethos_common.summaries import LatestHeadline
from stethos_store import alarms, contacts, history, registry
from stethos_store.filters import in_lots

ASSETS_WITH_ALARMS = 250


def conditions(connection: sa.Connection, only: Collection[str] | None, now_us: int) -> list[AssetCondition]:
    """Worst first."""
    return sorted((each for each, _ in lasting_conditions(connection, only, now_us)), key=urgency)


def lasting_conditions(
    connection: sa.Connection, only: Collection[str] | None, now_us: int
) -> Iterator[tuple[AssetCondition, float]]:
    """Each with the time until which it holds if nothing is written."""
    for assets in in_lots(registry.identifiers(connection) if only is None else only):
        latest: defaultdict[str, dict[str, LatestHeadline]] = defaultdict(dict)
        for each in history.headlines(connection, assets):
            latest[each.asset][each.sensor] = each
        heard, open_alarms = contacts.of_assets(connection, assets), alarms.open_by_asset(connection, assets)
        for row in registry.declarations(connection, assets):
            own, its_alarms = latest[row.id], open_alarms[row.id]
            condition = asset_condition(row.id, row.spec, row.out_of_service, own, heard, its_alarms, now_us)
            yield condition, holds_until_us(own.values(), heard, now_us)


def work(connection: sa.Connection, assets: Sequence[AssetCondition], now_us: int) -> list[WorkItem]:
    """Alarms are large with their advice, so they are read for a few assets at a time."""
    needy, items = [each for each in assets if may_need_work(each)], []
    for first in range(0, len(needy), ASSETS_WITH_ALARMS):
        some = needy[first : first + ASSETS_WITH_ALARMS]
        names = [each.id for each in some]
        open_alarms = alarms.page(connection, limit=None, assets=names, statuses=alarms.OPEN_STATUSES)
        items += work_list(some, open_alarms, now_us)
    return sorted(items, key=priority)


def is_place(declared: str | None, asked: str) -> bool:
    """A site or a line is found in any letter case."""
    return (declared or "").casefold() == asked.casefold()


def at_site(sites: Mapping[str, str | None], site: str) -> set[str]:
    """The assets of one site, given that of each."""
    found = {asset for asset, name in sites.items() if is_place(name, site)}
    if not found:
        known = ", ".join(sorted(set(filter(None, sites.values())))[:20]) or "none"
        raise NotFound(f"no asset is at the site {site!r}: the sites are {known}")
    return found
