"""The `stethos` command."""

import gc
import os
import pkgutil
import sys
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from stethos.cli.output import printable
from stethos_common.errors import BadInput, Unavailable

# Each command's module in this package, its function (or its Typer of subcommands), and its help.
COMMANDS = {
    "demo": ("demo:demo", "Watch faults develop in a simulated plant, here and in the dashboard."),
    "diagnose": ("diagnose:diagnose", "Say what is failing in a recording, how badly, why, and what to do."),
    "replay": (
        "replay:replay",
        "Run a long recording through baselines and alarms at full speed, and print each alarm change.",
    ),
    "serve": ("serve:serve", "Run everything as one server, on SQLite."),
    "service": ("service:service", "Run one service on Kafka, TimescaleDB and Redis."),
    "migrate": (
        "service:migrate",
        "Bring the database's schema up to date. Services also do this when they start.",
    ),
    "apply": ("apply:apply", "Check a plant file, and declare its assets on a server."),
    "report": (
        "report:report",
        "Write the plant's report: what needs work, what got worse, what was repaired.",
    ),
    "test-outputs": (
        "outputs:send_test_events",
        "Send each output of a plant file a test event. Exits with 1 if one was not delivered.",
    ),
    "asyncapi": ("outputs:asyncapi", "Print the AsyncAPI document of the topics, webhooks and WebSockets."),
    "train": ("train:learn", "Train a model, print its cross-validated score and save it."),
    "evaluate": ("train:learn", "Score a method by cross-validation, split by group."),
    "mark": ("models:mark", "Name a model's states or classes, and say which of them raise alarms."),
    "end-of-line": ("models:end_of_line", "Give each unit in a folder a pass or a fail."),
    "ask": ("ask:ask", "Give the likely causes of a symptom, how to tell them apart, and what to do."),
    "knowledge": ("knowledge:app", "Import, export and train the knowledge graph."),
    "topics": ("topics:topics", "Print the topics and rights to ask for on a shared Kafka."),
    "doctor": (
        "doctor:doctor",
        "Check every connection, and say what to fix. Exits with 1 if a check fails.",
    ),
    "backup": ("backup:backup", "Write everything that Stethos stores to one file, while it runs."),
    "restore": (
        "backup:restore",
        "Load a backup, from SQLite or TimescaleDB into either. Stop Stethos first.",
    ),
    "dead-letters": ("dead_letters:app", "List, show and replay messages that were set aside."),
}


class LazyCommands(TyperGroup):
    """Lists the commands from the table, and imports only the one that is run."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: TyperCommand(name, help=summary) for name, (_, summary) in COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        assert name  # An unknown name has been refused.
        home, summary = COMMANDS[name]
        command, parent = _load(home), typer.Typer(rich_markup_mode=None)
        if isinstance(command, typer.Typer):
            parent.add_typer(command, name=name, help=summary)
        else:
            parent.command(name, help=summary)(command)
        return name, typer.main.get_group(parent).commands[name], rest


def _load(home: str) -> Any:
    """What importing makes lasts to the end, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return pkgutil.resolve_name(f"stethos.cli.{home}")
    finally:
        gc.freeze()
        gc.enable()


app = typer.Typer(
    cls=LazyCommands, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback()
def _stethos() -> None:
    """Condition monitoring: what is failing, how badly, why, and what to do."""


def main() -> None:
    # The matrices are small, so more BLAS threads only spin, and start-up pays for each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="stethos", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), 2)
    except BadInput as error:
        _fail(str(error), 2)
    except Unavailable as error:
        _fail(str(error), 1)
    finally:
        gc.freeze()  # Or Python walks every loaded module once more before it exits.


def _fail(cause: str, status: int) -> None:
    print(f"stethos: {printable(' '.join(cause.split()))}", file=sys.stderr)
    sys.exit(status)
