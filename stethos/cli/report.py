"""`stethos report`: the plant's report, from its data or from a server."""

from pathlib import Path
from typing import Annotated

import typer

from stethos.cli.apply import RETRY_FOR_S
from stethos.cli.options import DataOption
from stethos.cli.output import write_report
from stethos.cli.target import database_of, existing_target
from stethos.client import Client
from stethos_common.clock import time_zone_named
from stethos_common.errors import BadInput
from stethos_files.flags import parse_moment
from stethos_report.plant import Period, plant_report


def report(
    file: Annotated[
        Path | None, typer.Argument(help="Where to write it.  [default: stethos-report-DATE.html]")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="[default: a week before the end]")
    ] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Not included.  [default: now]")] = None,
    site: Annotated[str | None, typer.Option(metavar="NAME", help="Only the assets of this site.")] = None,
    time_zone: Annotated[str, typer.Option(metavar="ZONE", help="Such as Europe/Berlin.")] = "UTC",
    data: DataOption = None,
    to: Annotated[
        str | None, typer.Option(metavar="URL", help="Ask a server instead. Its key is in STETHOS_KEY.")
    ] = None,
) -> None:
    if data and to:
        raise BadInput("give --data or --to, not both")
    zone = time_zone_named(time_zone)
    since = parse_moment(start, "--start", zone.key) if start else None
    until = parse_moment(end, "--end", zone.key) if end else None
    period = Period.between(since, until, zone)
    if to:
        with Client(to, retry_for_s=RETRY_FOR_S) as client:
            html = client.report(start=since, end=until, site=site, time_zone=zone.key)
    else:
        settings, folder = existing_target(data)
        with database_of(settings, folder) as database:
            database.migrate()
            with database.read() as connection:
                html = plant_report(connection, period, site=site, url=settings.public_url).html
    write_report(file := file or Path(period.file_name), html)
    print(f"Wrote {file}")
