"""A speed and a load that were sent as telemetry, for the same asset's windows that state none.

An asset's messages share a partition, so the stage meets them in one order, also when it repeats them after a
crash. A window is not held back: it gets what has arrived before it.
"""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.profiles import Profile
from stethos_common.stages import AssetState
from stethos_common.windows import Context, Telemetry, Window
from stethos_diagnosis.baselines.regimes import LOAD_TOLERANCE_PCT, SPEED_TOLERANCE
from stethos_features.tags import ContextField, SpeedTag, Trust, operating_tags
from stethos_features.timeline import HOLDS_US, Timeline

MOST_TAGS = 8
_KEY = "operating-tags"


class _KnownTag(Struct, frozen=True, array_like=True):
    field: ContextField
    name: str
    trust: Trust
    number: int


class _KnownTags(Struct, frozen=True, array_like=True):
    tags: tuple[_KnownTag, ...] = ()
    """The newest last."""


def remember(rows: Telemetry, state: AssetState) -> None:
    for tag in operating_tags(rows):
        if (is_read := np.isfinite(tag.values)).any():
            _timeline(_known(tag, state), state).add(rows.times_us[is_read], tag.values[is_read])


def operating_point(window: Window, state: AssetState, *, oldest_us: int = HOLDS_US) -> Context:
    """The window's own values come first."""
    known = state.get(_KEY, _KnownTags)
    if known is None:
        return window.context
    rpm, load = window.context.rpm, window.context.load
    if rpm is None and (first_rpm := _agreed("rpm", known, window, state, oldest_us)) is not None:
        rpm = _as_stated(first_rpm, window.profile)
    if load is None:
        load = _agreed("load", known, window, state, oldest_us)
    return Context(rpm, load, window.context.program)


def with_context(window: Window, context: Context) -> Window:
    if context == window.context:
        return window
    return replace(window, context=context, origin=window.origin and replace(window.origin, context=context))


def _agreed(
    field: ContextField, known: _KnownTags, window: Window, state: AssetState, oldest_us: int
) -> float | None:
    """Tags that are trusted alike and disagree belong to different parts, so neither is the machine's."""
    read = [
        (tag.trust, value)
        for tag in known.tags
        if tag.field == field
        and (value := _timeline(tag, state).during(window.start_us, window.end_us, oldest_us)) is not None
    ]
    values = [value for trust, value in read if trust == max(read)[0]]
    if not values:
        return None
    tolerance = SPEED_TOLERANCE * max(values) if field == "rpm" else LOAD_TOLERANCE_PCT
    return values[0] if max(values) - min(values) <= tolerance else None


def _as_stated(first_rpm: float, profile: Profile) -> float | None:
    """What a sender would state. A sensor that declares its own `rpm` may expect its own shaft's speed."""
    own_rpm = first_rpm * profile.speed_ratio
    return next((rpm for rpm in (first_rpm, own_rpm) if math.isclose(profile.shaft_rpm(rpm), own_rpm)), None)


def _known(tag: SpeedTag, state: AssetState) -> _KnownTag:
    tags = (state.get(_KEY, _KnownTags) or _KnownTags()).tags
    for each in tags:
        if (each.field, each.name, each.trust) == (tag.field, tag.name, tag.trust):
            return each
    new = _KnownTag(tag.field, tag.name, tag.trust, tags[-1].number + 1 if tags else 0)
    if len(tags) == MOST_TAGS:
        _timeline(tags[0], state).forget()
    state.put(_KEY, _KnownTags((*tags, new)[-MOST_TAGS:]))
    return new


def _timeline(tag: _KnownTag, state: AssetState) -> Timeline:
    return Timeline(state, f"{_KEY}/{tag.number}")
