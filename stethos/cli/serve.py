"""`stethos serve`: everything as one server."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from stethos.cli.options import DEFAULT_FOLDER, HostOption, PortOption
from stethos.operations.data_folder import exclusive, first_key
from stethos.pipeline.standalone import standalone
from stethos_runtime.logs import configure_logging
from stethos_runtime.settings import Settings
from stethos_runtime.web import server


def serve(
    data: Annotated[Path, typer.Option(metavar="DIR", help="Where the database lives.")] = DEFAULT_FOLDER,
    port: PortOption = None,
    host: HostOption = None,
    plant: Annotated[Path | None, typer.Option(metavar="YAML", help="Assets, sources and outputs.")] = None,
) -> None:
    settings = Settings.load(port=port, host=host, plant_file=plant)
    configure_logging("serve", settings.log_level)
    platform, parts = standalone(settings, data)

    def greet() -> None:
        print(f"Stethos is at {settings.url}, with its data in {data}", file=sys.stderr)
        if key := first_key(platform):
            print(f"Admin key, shown only this once: {key}", file=sys.stderr)

    parts.on_start.append(greet)
    with exclusive(data):
        server.serve(platform, parts)
