"""`stethos service`: one service of a cluster, and `stethos migrate` for their database."""

import contextlib
import functools
import gc
import sys
from typing import Annotated, Literal

import typer

from stethos.cli.options import DataOption, HostOption, PortOption
from stethos.cli.target import database_of, existing_target
from stethos.operations.data_folder import exclusive
from stethos.pipeline import cluster
from stethos_common.allocator import keep_freed_memory
from stethos_runtime.logs import configure_logging
from stethos_runtime.settings import Settings
from stethos_runtime.web import server
from stethos_store import disk_space, packing
from stethos_store.database import Database

Service = Literal["ingest", "features", "inference", "reasoning", "recorder", "api"]
# Longer than PostgreSQL takes to make its own vacuum give way.
LOCK_PATIENCE_MS = 5000


def service(name: Service, port: PortOption = None, host: HostOption = None) -> None:
    settings = Settings.load(port=port, host=host)
    configure_logging(name, settings.log_level)
    server.serve(*cluster.service(settings, name))


def migrate(
    data: DataOption = None,
    pack: Annotated[
        bool, typer.Option("--pack", help="Pack all history now, and give back the disk space that frees.")
    ] = False,
) -> None:
    settings, folder = existing_target(data)
    with database_of(settings, folder) as database, exclusive(folder) if folder else contextlib.nullcontext():
        database.migrate()
        if pack:
            _pack(database)
    print("The database is up to date.")


def _pack(database: Database) -> None:
    keep_freed_memory()
    # Or the collector walks every loaded module again and again, as the rows of each pack come and go.
    gc.freeze()
    say = functools.partial(print, file=sys.stderr, flush=True)
    say("packing history: this can be stopped, and goes on from there when it is run again")
    for _ in packing.reporting(packing.pack(database, everything=True), say):
        pass
    say("giving back disk space")
    if database.is_sqlite:
        disk_space.rewrite_file(database)
    for _ in disk_space.give_back(database, patience_ms=LOCK_PATIENCE_MS):
        pass
