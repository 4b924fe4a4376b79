"""Checks every connection that the settings name, and says what to fix. It changes nothing."""

import asyncio
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import get_args

import redis
import sqlalchemy as sa

from stethos.operations.checks import DoctorCheck, failed, fix_for, ok, warning
from stethos.operations.kafka_checks import check_kafka
from stethos.operations.plant_check import checked_plant
from stethos_common.clock import SECOND_US, now_us, to_us
from stethos_common.errors import BadInput, Unavailable
from stethos_runtime import oidc
from stethos_runtime.disk import PROBE_BYTES
from stethos_runtime.links import STOPPED_AFTER_US
from stethos_runtime.settings import Settings
from stethos_runtime.troubles import shared_troubles
from stethos_store import links
from stethos_store.database import CONNECT_TIMEOUT_S, SQLITE_FILE, Database
from stethos_store.outlook import outlook
from stethos_store.revisions import known_revisions, stored_revision

# Leases last ten seconds, and are judged by each replica's own clock.
MAX_CLOCK_GAP_S = 2
MIN_ADMIN_KEY_LENGTH = 20
GB = 1e9
_DATABASE_FIXES = {
    "password": "check the user and password in STETHOS_DATABASE_URL; percent-encode the password",
    "certificate": "point sslrootcert in STETHOS_DATABASE_URL at the CA of the server's certificate",
    "pg_hba": "let this host in through pg_hba.conf, or add sslmode=verify-full to STETHOS_DATABASE_URL",
    "does not exist": "create that database or user, or correct STETHOS_DATABASE_URL",
}
_REDIS_FIXES = {
    "certificate": "point ssl_ca_certs in STETHOS_REDIS_URL at the CA of the server's certificate",
    "password": "check the password in STETHOS_REDIS_URL",
    "auth": "put the password in STETHOS_REDIS_URL",
    "permission": "let this user publish and subscribe to the channels that start with STETHOS_TOPIC_PREFIX",
}


def check_deployment(settings: Settings, folder: Path | None) -> Iterator[DoctorCheck]:
    """`folder` is the embedded mode's; without one, the servers are checked."""
    if folder:
        yield from _data_folder(settings, folder)
    else:
        yield from asyncio.run(check_kafka(settings))
        yield from _timescaledb(settings)
        yield _redis(settings)
    yield from _access(settings)
    if settings.plant_file:
        yield _plant_file(settings.plant_file)


def _data_folder(settings: Settings, folder: Path) -> Iterator[DoctorCheck]:
    if not (folder / SQLITE_FILE).is_file():
        yield failed("data", f"{folder} holds no Stethos data", "pass --data, or start `stethos serve` once")
        return
    if not (os.access(folder, os.W_OK) and os.access(folder / SQLITE_FILE, os.W_OK)):
        yield failed("data", f"{folder} cannot be written", "give it to the user that runs Stethos")
        return
    used_gb = (folder / SQLITE_FILE).stat().st_size / GB
    free_gb, cap_gb = shutil.disk_usage(folder).free / GB, settings.history_gb + settings.waveform_gb
    found = f"{used_gb:.2f} GB used of at most {cap_gb:g}, and {free_gb:.1f} GB free"
    if free_gb * GB < PROBE_BYTES:
        yield failed("disk", f"the disk is full: {found}", "free some space")
    elif free_gb < cap_gb - used_gb:
        yield warning("disk", found, "free some space, or lower STETHOS_HISTORY_GB and STETHOS_WAVEFORM_GB")
    else:
        yield ok("disk", found)
    try:
        with closing(Database.in_folder(folder)) as database, database.read() as connection:
            if (damage := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
                raise Unavailable(damage)
            yield ok("database", "SQLite finds no damage")
            yield from _contents(settings, connection, "start `stethos serve`, which migrates it")
    except (Unavailable, sa.exc.DatabaseError) as error:
        yield failed("database", getattr(error, "orig", error), "move the folder aside, and restore a backup")


def _timescaledb(settings: Settings) -> Iterator[DoctorCheck]:
    try:
        database = Database(settings.required("database_url"))
        with closing(database), database.read() as connection:
            if database.is_sqlite:
                raise BadInput("the services need TimescaleDB, not SQLite")
            yield _extension(connection)
            yield _clock(connection)
            yield from _contents(settings, connection, "run `stethos migrate`")
    except BadInput as error:
        yield failed("database", error, "set STETHOS_DATABASE_URL to postgresql://user:password@host/name")
    except Unavailable as error:
        otherwise = "check the host and port in STETHOS_DATABASE_URL, and the firewall"
        yield failed("database", error, fix_for(error, _DATABASE_FIXES, otherwise))


def _extension(connection: sa.Connection) -> DoctorCheck:
    version, encrypted, read_only = connection.exec_driver_sql(
        "SELECT (SELECT coalesce(installed_version, default_version) FROM pg_available_extensions"
        "  WHERE name = 'timescaledb'),"
        " (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()),"
        " current_setting('transaction_read_only')::bool"
    ).one()
    if version is None:
        return failed("database", "this PostgreSQL has no TimescaleDB", "install the timescaledb extension")
    if read_only:
        return failed("database", "this server is read-only", "point STETHOS_DATABASE_URL at the primary")
    return ok("database", f"TimescaleDB {version}, {'over' if encrypted else 'without'} TLS")


def _contents(settings: Settings, connection: sa.Connection, how_to_migrate: str) -> Iterator[DoctorCheck]:
    revision, known = stored_revision(connection), known_revisions()
    if revision == known[0]:
        yield ok("schema", f"revision {revision}, the newest")
        yield _history(settings, connection)
        yield from _links(connection)
        for trouble in shared_troubles(connection).values():
            found, _, fix = trouble.text.partition(": ")
            yield failed("pipeline", found, fix)
    elif revision is None or revision in known:
        yield warning(
            "schema", f"revision {revision or 'none'}, and the newest is {known[0]}", how_to_migrate
        )
    else:
        yield failed("schema", f"revision {revision} is newer than this release", "upgrade Stethos")


def _history(settings: Settings, connection: sa.Connection) -> DoctorCheck:
    found = outlook(connection, days=settings.history_days, cap_gb=settings.history_gb)
    if found.whole_days < settings.history_days or found.outgrows_cap:
        needed_gb = math.ceil(max(found.needed_gb, found.used_gb))
        return warning(
            "history", found.summary, f"set STETHOS_HISTORY_GB={needed_gb}, or lower STETHOS_HISTORY_DAYS"
        )
    return ok("history", found.summary)


def _links(connection: sa.Connection) -> Iterator[DoctorCheck]:
    """Live sources and outputs, as last reported: a second client could take a source's session."""
    for role in get_args(links.Role):
        for link in links.listing(connection, role):
            name = f"{link.name} ({link.address})"
            if now_us() - link.updated > STOPPED_AFTER_US:
                yield warning(role, f"no process serves {name}", "start Stethos")
            elif link.state == "failing":
                yield failed(
                    role, f"{name}: {link.error}", "check that server, and its entry in the plant file"
                )
            elif link.error:
                yield warning(
                    role, f"{name} is {link.state}: {link.error}", "mend that cause; it then resumes"
                )
            else:
                yield ok(role, f"{name} is {link.state or 'connecting'}")


def _clock(connection: sa.Connection) -> DoctorCheck:
    before_us = now_us()
    theirs_us = to_us(connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one())
    gap_s = max(before_us - theirs_us, theirs_us - now_us(), 0) / SECOND_US
    if gap_s > MAX_CLOCK_GAP_S:
        return warning("clock", f"{gap_s:.0f} s from the database's", "run NTP on every host")
    return ok("clock", "agrees with the database's")


def _redis(settings: Settings) -> DoctorCheck:
    try:
        url = settings.required("redis_url")
        with redis.Redis.from_url(
            url, socket_timeout=CONNECT_TIMEOUT_S, socket_connect_timeout=CONNECT_TIMEOUT_S
        ) as client:
            client.publish(f"{settings.topic_prefix}.doctor", b"")
    except ValueError:  # its text could quote the password
        return failed("redis", "no usable URL", "set STETHOS_REDIS_URL to redis://:password@host:6379/0")
    except (redis.RedisError, OSError) as error:
        otherwise = "check the host and port in STETHOS_REDIS_URL, and use rediss:// for TLS"
        return failed("redis", error, fix_for(error, _REDIS_FIXES, otherwise))
    return ok("redis", f"takes notices, {'over' if url.startswith('rediss:') else 'without'} TLS")


def _access(settings: Settings) -> Iterator[DoctorCheck]:
    if settings.admin_key and len(settings.admin_key.get_secret_value()) < MIN_ADMIN_KEY_LENGTH:
        fix = f"give STETHOS_ADMIN_KEY at least {MIN_ADMIN_KEY_LENGTH} random characters"
        yield warning("admin key", "it is short enough to guess", fix)
    try:
        sign_in = oidc.OidcSettings.load()
        if sign_in.oidc_issuer:
            oidc.discover(sign_in)
            yield ok(
                "sign-in", f"the provider answers; it must allow the redirect URI {settings.url.rstrip('/')}/"
            )
    except (BadInput, Unavailable) as error:
        yield failed("sign-in", error, "check the STETHOS_OIDC_* settings and the firewall")


def _plant_file(path: Path) -> DoctorCheck:
    try:
        checked_plant(path)
    except BadInput as error:
        return failed("plant file", error, "correct it, then restart the services that read it")
    return ok("plant file", f"{path} is sound")
