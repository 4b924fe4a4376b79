"""API keys. Only a hash is stored; a key has 256 random bits, so a fast hash is enough."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from stethos_common.clock import now_us
from stethos_common.errors import NotFound
from stethos_store import counters
from stethos_store.schema import Document, Moment, metadata

REVISION = "keys"
PREFIX = "sth_"
# Starts the identifier of a key that a single sign-on made.
SIGN_ON = "sso-"

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("assets", Document(list[str])),
    sa.Column("created", Moment, nullable=False),
    sa.Column("expires", Moment),
)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(
    connection: sa.Connection,
    name: str,
    role: str,
    assets: Sequence[str] | None = None,
    expires_us: int | None = None,
    *,
    is_sign_on: bool = False,
) -> tuple[str, str]:
    """The new key's identifier and its secret, which cannot be read again."""
    key_id = (SIGN_ON if is_sign_on else "") + secrets.token_hex(8)
    secret = PREFIX + secrets.token_urlsafe(32)
    connection.execute(
        keys.insert().values(
            id=key_id,
            digest=digest(secret),
            name=name,
            role=role,
            assets=assets,
            created=now_us(),
            expires=expires_us,
        )
    )
    return key_id, secret


def find(connection: sa.Connection, secret_digest: str) -> sa.Row[Any]:
    row = connection.execute(keys.select().where(keys.c.digest == secret_digest)).first()
    if row is None:
        raise NotFound("unknown key")
    return row


def listing(connection: sa.Connection) -> list[sa.Row[Any]]:
    unexpired = keys.c.expires.is_(None) | (keys.c.expires > now_us())
    return list(connection.execute(keys.select().where(unexpired).order_by(keys.c.created)))


def lock(connection: sa.Connection) -> None:
    """One revoker at a time, so that two admins cannot each count on the other's key."""
    counters.advance(connection, REVISION)


def revoke(connection: sa.Connection, key_id: str) -> str:
    """Returns the key's name."""
    name = connection.scalar(keys.delete().where(keys.c.id == key_id).returning(keys.c.name))
    if name is None:
        raise NotFound(f"unknown key {key_id!r}")
    counters.advance(connection, REVISION)
    return name
