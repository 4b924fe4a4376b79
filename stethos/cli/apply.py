"""`stethos apply`: a plant file's assets, declared on a server."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from stethos.cli.options import JsonOption
from stethos.cli.output import print_result
from stethos.client import Client
from stethos.operations.plant_check import checked_plant
from stethos_common.assets import AssetSpec
from stethos_common.changes import Difference, describe_change
from stethos_common.errors import BadInput

# Someone is waiting at the terminal.
RETRY_FOR_S = 5

# An asset, what becomes of it, and the values that change.
Outcome = tuple[str, str, list[Difference]]


def apply(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A plant file, or a CSV list of assets.")],
    to: Annotated[
        str, typer.Option(metavar="URL", help="The server. Its admin key is in STETHOS_KEY.")
    ] = "http://127.0.0.1:8000",
    check: Annotated[bool, typer.Option("--check", help="Only check the file, and change nothing.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also remove from a listed asset what the CSV list leaves out.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    is_list = file.suffix.casefold() == ".csv"
    if not is_list:
        assets, counts = checked_plant(file)
        if check:
            listed = ", ".join(f"{section}: {count}" for section, count in counts.items())
            print_result(counts, f"{file} is sound ({listed})", as_json)
            return
        if counts["sources"] or counts["outputs"]:
            print("Sources and outputs take effect when a server starts with this file.", file=sys.stderr)
    elif not file.is_file():
        raise BadInput(f"{file}: no such file")
    with Client(to, retry_for_s=RETRY_FOR_S) as client:
        outcomes = _imported(client, file, check, replace) if is_list else _declared(client, assets)
        for asset_id, change, details in outcomes:
            lines = [f"{asset_id}: {'would be ' if check else ''}{change}", *map(describe_change, details)]
            result = {"asset": asset_id, "change": change} | ({"changes": details} if details else {})
            print_result(result, "\n  ".join(lines), as_json)


def _declared(client: Client, assets: dict[str, AssetSpec]) -> Iterator[Outcome]:
    known = {asset["id"]: asset for asset in client.assets()}
    for asset_id, spec in assets.items():
        change = spec.change_from(known.get(asset_id))
        if change != "unchanged":
            client.declare(asset_id, **spec.model_dump(exclude_defaults=True))
        yield asset_id, change, []


def _imported(client: Client, path: Path, dry_run: bool, replace: bool) -> Iterator[Outcome]:
    outcome = client.import_assets(path, dry_run=dry_run, replace=replace)
    for change in ("created", "replaced", "unchanged"):
        for asset_id in outcome[change]:
            yield asset_id, change, outcome["changes"].get(asset_id, [])
