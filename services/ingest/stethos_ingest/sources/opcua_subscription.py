"""The terms of a subscription, which the server may revise, and keeping it alive."""

from collections.abc import Awaitable, Callable
from typing import Any

from asyncua import Client, ua

KEEP_ALIVE_MS = 2000
# A controller allows few subscriptions, and keeps that of a client that crashed for this long.
LIFETIME_MS = 30_000
# For a server that looks at every change, and so states no interval.
SHORTEST_PERIOD_MS = 20


class OpcUaSubscription:
    def __init__(self, client: Client) -> None:
        self._client = client.uaclient
        self.id = 0
        self._granted: Any = None

    @property
    def period_ms(self) -> float:
        return self._granted.RevisedPublishingInterval or SHORTEST_PERIOD_MS

    @property
    def keep_alive_s(self) -> float:
        return self.period_ms * max(self._granted.RevisedMaxKeepAliveCount, 1) / 1000

    @property
    def lifetime_s(self) -> float:
        return self.period_ms * max(self._granted.RevisedLifetimeCount, 3) / 1000

    async def create(self, period_ms: float, on_published: Callable[[Any], Awaitable[None]]) -> None:
        terms = ua.CreateSubscriptionParameters(**_terms(period_ms), PublishingEnabled=True)
        self._granted = await self._client.create_subscription(terms, on_published)
        self.id = self._granted.SubscriptionId
        await self._recount(period_ms)

    async def hasten(self, period_ms: float) -> None:
        """Asks for publications at least this often."""
        if (period_ms := max(period_ms, SHORTEST_PERIOD_MS)) < self.period_ms:
            await self._modify(period_ms)
            await self._recount(period_ms)

    async def renew(self) -> None:
        """Any call that names it starts its lifetime anew (OPC 10000-4), as asking for values does."""
        await self._client.set_publishing_mode(ua.SetPublishingModeParameters(True, [self.id]))

    async def _recount(self, asked_ms: float) -> None:
        """The lifetime is counted in periods, so it grows with a period that the server lengthens."""
        if self.period_ms > asked_ms:
            await self._modify(self.period_ms)

    async def _modify(self, period_ms: float) -> None:
        try:
            terms = ua.ModifySubscriptionParameters(SubscriptionId=self.id, **_terms(period_ms))
            self._granted = await self._client.update_subscription(terms)
        except (ua.uaerrors.BadServiceUnsupported, ua.uaerrors.BadNotImplemented):
            return  # The granted terms stay.


def _terms(period_ms: float) -> dict[str, Any]:
    keep_alive_count = max(round(KEEP_ALIVE_MS / period_ms), 1)
    return {
        "RequestedPublishingInterval": period_ms,
        "RequestedLifetimeCount": max(round(LIFETIME_MS / period_ms), 3 * keep_alive_count),
        "RequestedMaxKeepAliveCount": keep_alive_count,
    }
