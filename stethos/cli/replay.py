"""`stethos replay`: a long recording through baselines and alarms, here or on a server."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import typer
from msgspec.structs import replace

from stethos.cli.ask import advisor_for_files
from stethos.cli.flags import with_flags
from stethos.cli.options import BaselineOption, JsonOption, ModelOption
from stethos.cli.output import print_result, printable
from stethos.pipeline.extraction import extractors_for
from stethos.pipeline.offline import Analyser
from stethos_common.clock import now_us, to_us
from stethos_common.errors import BadInput
from stethos_common.events import FaultEvent
from stethos_common.windows import Telemetry, Window
from stethos_files import inputs
from stethos_files.dates import DATED_FROM_US
from stethos_files.flags import Flags
from stethos_files.messages import shifted
from stethos_files.setups import DEFAULT_ASSET
from stethos_report.wording import plain


@with_flags
def replay(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A recording, a folder or a pattern.")],
    *,
    flags: Flags,
    baseline: BaselineOption = None,
    model: ModelOption = None,
    to: Annotated[
        str | None, typer.Option(metavar="URL", help="Send it to a server, with the key in STETHOS_KEY.")
    ] = None,
    backfill: Annotated[
        bool, typer.Option("--backfill", help="With --to: it is history, so no output hears of its faults.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    if to:
        if baseline or model:
            raise BadInput("--baseline and --model do not go with --to: the server has its own")
        _send(file, flags, to, backfill, as_json)
        return
    if backfill:
        raise BadInput("--backfill needs --to URL")
    notes: list[str] = []
    with extractors_for(inputs.expand(file)) as extractors:
        analyser = Analyser(
            flags, baselines=baseline or (), model=model, advisor=advisor_for_files, extractors=extractors
        )
        summary, changes = analyser.summary(), 0
        for event in analyser.replay(file, summary, notes):
            changes += 1
            print_result(_fields(event), _as_text(event, names_asset=not flags.asset), as_json)
    _print_notes(notes)
    if caveat := summary.baseline_caveat():
        print(caveat, file=sys.stderr)
    if not as_json:
        print(f"{changes or 'No'} alarm change{'s' * (changes != 1)}. {summary.coverage()}")


def _print_notes(notes: list[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)


def _kind(event: FaultEvent) -> str:
    return event.type.rpartition(".")[2]


def _fields(event: FaultEvent) -> dict[str, Any]:
    fields = msgspec.to_builtins(event)
    names = (
        "asset",
        "fault",
        "severity",
        "sensor",
        "channel",
        "part",
        "shaft",
        "evidence",
        "advice",
        "alarm_id",
    )
    return {"time": fields["time"], "type": _kind(event)} | {name: fields["data"][name] for name in names}


def _as_text(event: FaultEvent, *, names_asset: bool) -> str:
    data, time_us = event.data, to_us(event.time)
    when = f"{event.time:%Y-%m-%d %H:%M:%S}" if time_us >= DATED_FROM_US else f"{time_us / 1e6:>9.1f} s"
    shaft = f" of shaft {data.shaft}" if data.shaft else ""
    lines = [f"{when}  {_kind(event):<9}  {data.severity:<8}  {plain(data.fault)}{shaft}"]
    if names_asset and data.asset != DEFAULT_ASSET:
        lines[0] += f"  on {data.asset}, {data.sensor}"
    if _kind(event) != "cleared":
        lines += [data.evidence, *(f"Likely: {advice.cause}. {advice.action}" for advice in data.advice[:1])]
    return "\n    ".join(map(printable, lines))


def _send(file: str, flags: Flags, url: str, backfill: bool, as_json: bool) -> None:
    from stethos.client import Client  # Slow to import.

    with Client(url) as client:
        count = client.send_messages(_dated_messages(file, flags, backfill=backfill), backfill=backfill)
    print_result({"accepted": count}, f"The server accepted {count:,} samples.", as_json)


def _dated_messages(source: str, flags: Flags, *, backfill: bool) -> Iterator[Window | Telemetry]:
    """A recording without a date is taken to have just ended, unless it is history."""
    shift_us = 0
    notes: list[str] = []
    for message in inputs.read(source, flags, progress=True, notes=notes):
        if message.asset == DEFAULT_ASSET and not flags.asset:
            raise BadInput("--to needs --asset and --sensor: where on the server the recording belongs")
        if not shift_us and message.start_us < DATED_FROM_US:
            if backfill:
                raise BadInput(f"{source} has no date: say when it started with --start")
            shift_us = now_us() - max(each.end_us for each in inputs.read(source, flags))
        if isinstance(message, Window):
            # The server has its own profile, so a stated speed must travel as the window's context.
            rpm, profile = message.rpm, message.profile
            if rpm and profile.shafts:
                rpm /= profile.speed_ratio
            message = replace(message, context=replace(message.context, rpm=rpm))
        yield shifted(message, shift_us)
    _print_notes(notes)
