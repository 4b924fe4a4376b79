"""Keys for machines, and who the caller is."""

import difflib
import math
import re
from collections.abc import Collection
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Response
from pydantic import Field

from stethos_api.paging import Time, us_or_none
from stethos_api.views import iso_or_none
from stethos_common.clock import now_us, to_iso
from stethos_common.declared import Declared, Identifier, Name
from stethos_common.errors import BadInput, Conflict
from stethos_runtime.access import Role
from stethos_runtime.platform import Platform
from stethos_runtime.web.dependencies import Admin, Anyone, Shared
from stethos_runtime.web.responses import Json
from stethos_store import audit, keys, registry

# How alike two names are, from 0 to 1, that differ by one slip: pmup-7 and pump-7 give 0.8.
MISSPELT_FROM = 0.75

router = APIRouter(prefix="/v1", tags=["keys"])


class NewKey(Declared):
    name: Name
    role: Role
    assets: Annotated[list[Identifier], Field(min_length=1, max_length=10_000)] | None = None
    expires: Time | None = None


@router.get("/me")
def who_am_i(caller: Anyone) -> Json:
    assets = None if caller.assets is None else sorted(caller.assets)
    return Json({"id": caller.id, "name": caller.name, "role": caller.role, "assets": assets})


@router.post("/sign-out", status_code=204)
def sign_out(platform: Shared, caller: Anyone) -> Response:
    """Ends the caller's key if a single sign-on made it. Any other may be in use elsewhere, and stays."""
    if caller.id.startswith(keys.SIGN_ON):
        with platform.database.write() as connection:
            keys.revoke(connection, caller.id)
            audit.add(connection, caller.name, "signed_out", id=caller.id)
    return Response(status_code=204)


@router.post("/keys", status_code=201)
def create_key(body: NewKey, platform: Shared, caller: Admin, declared_only: bool = False) -> Json:
    """The answer holds the key itself, which cannot be read again.

    It may name an asset that will be declared later, unless that looks misspelt or `declared_only` is set.
    """
    expires_us = us_or_none(body.expires)
    if expires_us is not None and expires_us <= now_us():
        raise BadInput("expires: that time has passed, so the key would never work")
    with platform.database.write() as connection:
        undeclared = _undeclared(connection, body.assets or [], declared_only)
        key_id, secret = keys.create(connection, body.name, body.role, body.assets, expires_us)
        audit.add(connection, caller.name, "key_created", id=key_id, name=body.name, role=body.role)
    answer = {"id": key_id, "key": secret, **body.model_dump(), "undeclared": undeclared}
    return Json(answer, 201, {"Cache-Control": "no-store"})


def _undeclared(connection: sa.Connection, assets: Collection[str], declared_only: bool) -> list[str]:
    declared = set(registry.identifiers(connection)) if assets else set()
    # A name with another number is another machine, and no slip.
    by_number: dict[str, dict[str, str]] = {}
    for name in declared:
        by_number.setdefault(_digits(name), {})[_plain(name)] = name
    undeclared = sorted(set(assets) - declared)
    for name in undeclared:
        alike = by_number.get(_digits(name), {})
        if meant := difflib.get_close_matches(_plain(name), alike, 1, MISSPELT_FROM):
            raise BadInput(
                f"assets: no asset is named {name}. Did you mean {alike[meant[0]]}? If not, declare it first"
            )
        if declared_only:
            raise BadInput(f"assets: no asset is named {name}. Check its spelling, or declare it first")
    return undeclared


def _digits(name: str) -> str:
    return re.sub(r"\D", "", _plain(name))


def _plain(name: str) -> str:
    """Without case, punctuation and leading zeros."""
    return re.sub(r"[_.-]|(?<!\d)0+", "", name.casefold())


def _last_admin(platform: Platform, rows: list[sa.Row[Any]]) -> str | None:
    """The one key that opens the whole plant for longer than any other. A sign-on's ends within hours."""
    full = [row for row in rows if row.role == Role.ADMIN and row.assets is None]
    ends = sorted((row.expires or math.inf, row.id) for row in full if not row.id.startswith(keys.SIGN_ON))
    has_equal = len(ends) > 1 and ends[-1][0] == ends[-2][0]
    return None if platform.settings.admin_key or has_equal or not ends else ends[-1][1]


@router.get("/keys")
def list_keys(platform: Shared, _: Admin) -> Json:
    with platform.database.read() as connection:
        rows = keys.listing(connection)
    last_admin = _last_admin(platform, rows)
    items = [
        {
            "id": row.id,
            "name": row.name,
            "role": row.role,
            "assets": row.assets,
            "created": to_iso(row.created),
            "expires": iso_or_none(row.expires),
            "is_last_admin": row.id == last_admin,
        }
        for row in rows
    ]
    return Json({"items": items, "next": None})


@router.delete("/keys/{key_id}", status_code=204)
def revoke_key(key_id: Identifier, platform: Shared, caller: Admin, force: bool = False) -> Response:
    """Takes effect in every process within a second or two, and ends the key's open streams.

    Only `force` revokes the last admin key of the whole plant.
    """
    with platform.database.write() as connection:
        keys.lock(connection)
        if not force and key_id == _last_admin(platform, keys.listing(connection)):
            raise Conflict(
                "this is the last admin key of the whole plant: create another that lasts as long first"
            )
        audit.add(connection, caller.name, "key_revoked", id=key_id, name=keys.revoke(connection, key_id))
    return Response(status_code=204)
