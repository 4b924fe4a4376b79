"""`stethos diagnose`: a verdict on a recording, or on each row of a manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from stethos.cli.ask import advisor_for_files
from stethos.cli.flags import with_flags
from stethos.cli.options import BaselineOption, JsonOption, ModelOption
from stethos.cli.output import write_report
from stethos.cli.terminal import print_checks, print_diagnosis, print_line, print_refusal
from stethos.pipeline.many_recordings import DiagnosisJob, Source, outcomes
from stethos_common.checks import Coverage
from stethos_common.errors import BadInput
from stethos_diagnosis.summary import Diagnosis
from stethos_files.flags import Flags
from stethos_files.inputs import expand
from stethos_files.manifests import read_manifest
from stethos_report.recording import DiagnosedSource


@with_flags
def diagnose(
    file: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Recordings, a folder or a pattern.")
    ] = None,
    *,
    flags: Flags,
    manifest: Annotated[Path | None, typer.Option(metavar="CSV", help="Diagnose each row of this.")] = None,
    baseline: BaselineOption = None,
    baseline_manifest: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Healthy recordings, matched by speed and program.")
    ] = None,
    model: ModelOption = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write a report too.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="List every check, with its margin or why it could not run.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    if bool(file) == bool(manifest):
        raise BadInput("give either a FILE or --manifest CSV")
    sources = _sources(file or [], manifest)
    if report and len(sources) > 1:
        raise BadInput(f"--report takes one recording, not {len(sources)}: name one FILE")
    job = DiagnosisJob(
        flags, _sources(baseline or [], baseline_manifest), model, advisor_for_files, as_dicts=as_json
    )
    if len(sources) > 1:
        _diagnose_all(job, sources, _explained if explain else print_line, as_json)
        return
    diagnosis = job.diagnose_alone(sources[0])
    if report:
        from stethos_report.diagnosis import render  # Matplotlib is slow to import.

        write_report(report, render(diagnosis, DiagnosedSource(sources[0], flags)))
    _print(diagnosis.to_dict() if as_json else diagnosis, _explained if explain else print_diagnosis)


def _explained(diagnosis: Diagnosis) -> None:
    print_diagnosis(diagnosis)
    print_checks(diagnosis)
    typer.echo()


def _sources(patterns: list[str], manifest: Path | None) -> list[Source]:
    paths = [path for pattern in patterns for path in expand(pattern)]
    return [*paths, *(read_manifest(manifest) if manifest else ())]


def _diagnose_all(
    job: DiagnosisJob, sources: list[Source], as_text: Callable[[Diagnosis], None], as_json: bool
) -> None:
    """One bad recording does not hide the verdicts on the others."""
    refusals = []
    with outcomes(job, sources) as each:
        for source, outcome in zip(sources, each, strict=True):
            if isinstance(outcome, BadInput):
                refusals.append(outcome)
                _print_refusal(str(getattr(source, "file", source)), outcome, as_json)
            else:
                _print(outcome, as_text)
    if refusals:
        raise BadInput(
            f"{len(refusals)} of {len(sources)} recordings could not be read. The first: {refusals[0]}"
        )


def _print_refusal(name: str, error: BadInput, as_json: bool) -> None:
    if as_json:
        row: Any = {
            "file": name,
            "state": None,
            "severity": None,
            "findings": [],
            "coverage": Coverage.NONE,
            "checks": [],
            "error": str(error),
        }
        typer.echo(msgspec.json.encode(row))
    else:
        print_refusal(name, str(error))


def _print(diagnosis: Diagnosis | dict[str, Any], as_text: Callable[[Diagnosis], None]) -> None:
    if isinstance(diagnosis, dict):
        typer.echo(msgspec.json.encode(diagnosis))
    else:
        as_text(diagnosis)
