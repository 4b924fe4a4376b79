"""A plant file's assets. A start applies what changed in the file, and keeps the edits made since."""

import logging
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from stethos_common.assets import AssetSpec
from stethos_common.changes import applied, differences
from stethos_common.errors import BadInput
from stethos_store import positions, registry

log = logging.getLogger(__name__)

# Also the source under which each entry is kept as last read. No live source has a space in its name.
ACTOR = "plant file"


def declare(connection: sa.Connection, specs: Mapping[str, AssetSpec]) -> None:
    if not specs:
        return
    registry.lock(connection)
    stored, last_read = registry.documents(connection), positions.load(connection, ACTOR)
    positions.forget(connection, ACTOR, last_read.keys() - specs.keys())
    for asset, spec in sorted(specs.items()):
        entry = spec.model_dump(mode="json", exclude_defaults=True)
        if entry != last_read.get(asset):
            wanted = _with_edits(spec, last_read.get(asset), stored.get(asset))
            if wanted.change_from(stored.get(asset)) != "unchanged":
                registry.declare(connection, asset, wanted, ACTOR, stored.get(asset))
            positions.save(connection, ACTOR, asset, entry)
        elif entry != stored.get(asset):
            log.info(
                "asset %s was edited or deleted, and stays so: `stethos apply` restores the file's", asset
            )


def _with_edits(
    spec: AssetSpec, last_read: dict[str, Any] | None, stored: dict[str, Any] | None
) -> AssetSpec:
    """Where the file and an edit changed one value, or cannot both hold, the file wins."""
    if last_read is None or stored is None:
        return spec
    before, edited = (AssetSpec.parse(each).model_dump(mode="json") for each in (last_read, stored))
    try:
        return AssetSpec.parse(applied(edited, differences(before, spec.model_dump(mode="json"))))
    except BadInput as error:
        log.warning("the plant file replaces an asset's edits, which the audit trail keeps: %s", error)
        return spec
