"""`stethos knowledge import`, `export` and `train`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from stethos.cli.ask import advisor_of
from stethos.cli.options import DataOption, JsonOption
from stethos.cli.output import print_result
from stethos.cli.target import migrated
from stethos_common.errors import BadInput
from stethos_knowledge import edits, formats
from stethos_runtime.advice import advisor
from stethos_store import audit, knowledge

app = typer.Typer()

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A .yaml, .csv, .xlsx or .ttl file.")]


@app.command("import")
def import_file(
    file: FileArgument,
    replace: Annotated[bool, typer.Option("--replace", help="Also remove what the file lacks.")] = False,
    data: DataOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a file to the graph: all of it or, if any row is wrong, nothing."""
    file_format = formats.format_of(file)
    with _naming(file), file.open("rb") as opened:
        content = opened.read(formats.MAX_IMPORT_BYTES + 1)
    with migrated(data) as database:
        with database.read() as connection:
            graph = advisor(connection).graph
        with _naming(file):
            change = formats.importing(content, file_format, graph, replace=replace)
            with database.write() as connection:
                before, after = knowledge.edit(connection, change)
                detail = edits.audited(before, after)
                audit.add(connection, "command line", "knowledge_changed", imported=file_format, **detail)
    counts = edits.difference(before, after)
    text = "Added {added:,} triples and removed {removed:,}; the graph has {triples:,}.".format(**counts)
    print_result(counts, text, as_json)


@app.command()
def export(file: FileArgument, data: DataOption = None, as_json: JsonOption = False) -> None:
    """Write the whole graph to a file."""
    file_format = formats.format_of(file)
    graph = advisor_of(data).graph
    with _naming(file):
        file.write_bytes(formats.write(graph, file_format))
    count = len(graph.triples)
    print_result({"file": str(file), "triples": count}, f"Wrote {count:,} triples to {file}.", as_json)


@app.command()
def train(
    seed: Annotated[int, typer.Option(min=0, max=2**32, metavar="N")] = 0,
    epochs: Annotated[int, typer.Option(min=1, metavar="N")] = 10,
    data: DataOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train the reasoning network. It becomes the default if it beats similarity on hidden links."""
    try:
        from stethos_training.knowledge import selection  # Needs the `train` extra.
    except ModuleNotFoundError as error:
        raise BadInput(f"training needs {error.name}: install Stethos with its `train` extra") from None
    with migrated(data) as database:
        with database.read() as connection:
            graph = advisor(connection).graph
        trained = selection.train(graph, seed=seed, epochs=epochs)
        with database.write() as connection:
            knowledge.save_network(connection, trained.weights, is_default=trained.is_default)
    default = "network" if trained.is_default else "similarity"
    rates = ", ".join(f"{method} {rate:.0%}" for method, rate in trained.top_3.items())
    text = f"A hidden cause is in the top 3: {rates}.\nThe network is saved, and the default is {default}."
    print_result({"top_3": trained.top_3, "default": default}, text, as_json)


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except (BadInput, OSError) as error:
        raise BadInput(f"{file}: {getattr(error, 'strerror', error)}") from None
