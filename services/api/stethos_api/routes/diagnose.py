"""Diagnoses one file, as `stethos diagnose` does, and plots any part of it. Nothing is stored."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from stethos_api.plots import excerpt_view
from stethos_api.routes.plots import MAX_FOUND
from stethos_api.uploads import Upload, UploadedFiles, as_files
from stethos_common.check_lists import not_checked
from stethos_common.declared import Name, Positive
from stethos_common.errors import NotFound, Overloaded
from stethos_common.windows import Window
from stethos_diagnosis.summary import Diagnosis
from stethos_report.excerpts import Excerpt, Wanted
from stethos_report.recording import DiagnosedSource, evidence_by_channel
from stethos_runtime.web.dependencies import Viewer, read_body
from stethos_runtime.web.responses import Json
from stethos_signals.cursors import FoundFault
from stethos_signals.plots import channel_plots

# Each holds a file in memory and a core for seconds, and must not starve live monitoring.
MOST_AT_ONCE = 2
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_TAKES_A_FILE = {"requestBody": {"required": True, "content": _FILE}}

router = APIRouter(prefix="/v1", tags=["diagnosis"])
_turns = asyncio.Semaphore(MOST_AT_ONCE)


class UploadToDiagnose(Upload):
    answer: Literal["verdict", "plots", "report"] = "verdict"


class UploadToPlot(Upload):
    plot: Annotated[Name, Field(description="The channel.")]
    start_s: Annotated[float, Field(ge=-1e10, le=1e10)] = 0
    length_s: Positive | None = None
    found: Annotated[tuple[str, ...], Field(max_length=MAX_FOUND)] = ()
    judged_rpm: Annotated[Positive | None, Field(description="The speed for the cursors.")] = None


@router.post("/diagnose", openapi_extra=_TAKES_A_FILE)
async def diagnose_file(
    upload: Annotated[UploadToDiagnose, Query()], request: Request, _: Viewer
) -> Response:
    """The body is the file. `answer=plots` adds the evidence to the verdict, and `report` gives HTML."""
    return await _in_turn(request, upload, partial(_diagnosed, request.app.state.diagnose_files, upload))


@router.post("/diagnose/plots", openapi_extra=_TAKES_A_FILE)
async def plot_file(upload: Annotated[UploadToPlot, Query()], request: Request, _: Viewer) -> Response:
    """The body is the file. The answer has the plots of one channel, over any part of the recording."""
    return await _in_turn(request, upload, partial(_plotted, upload))


async def _in_turn(request: Request, upload: Upload, answer: Callable[[UploadedFiles], Response]) -> Response:
    def work() -> Response:
        with as_files(upload, content) as files:
            return answer(files)

    content = await read_body(request)
    if _turns.locked():
        raise Overloaded("other files are being diagnosed: try again in a moment")
    async with _turns:
        return await asyncio.to_thread(work)


def _diagnosed(
    diagnose_files: Callable[[UploadedFiles], Diagnosis], upload: UploadToDiagnose, files: UploadedFiles
) -> Response:
    diagnosis = replace(diagnose_files(files), file=upload.name)
    recording = DiagnosedSource(files.recording, files.flags)
    if upload.answer == "report":
        from stethos_report.diagnosis import render  # Its plotting library is slow to load.

        return HTMLResponse(render(diagnosis, recording))
    verdict = diagnosis.to_dict()
    return Json(verdict | _evidence(diagnosis, recording, files) if upload.answer == "plots" else verdict)


def _evidence(diagnosis: Diagnosis, recording: DiagnosedSource, files: UploadedFiles) -> dict[str, Any]:
    """The plots of the most telling channel, and what to ask for to get those of the others."""
    channels = evidence_by_channel(diagnosis)
    units = {each.name: each.unit for each in diagnosis.window.channels} if diagnosis.window else {}
    clearest = recording.clearest([each for each in channels if each.findings] or channels[:1])
    parts = {each.channel: {"start_s": each.start_s, "length_s": each.length_s} for each, _ in clearest}
    return {
        "plots": [
            excerpt_view(excerpt, plots, _healthy(files, excerpt), has_findings=bool(channels[0].findings))
            for excerpt, plots in clearest[:1]
        ],
        "channels": [
            each._asdict() | {"unit": units.get(each.channel)} | parts.get(each.channel, {})
            for each in channels
        ],
        "settings": recording.settings(diagnosis),
        "not_checked": not_checked(diagnosis.checks),
    }


def _plotted(upload: UploadToPlot, files: UploadedFiles) -> Response:
    wanted = Wanted(upload.plot, upload.start_s, upload.length_s)
    [excerpt] = DiagnosedSource(files.recording, files.flags).excerpts([wanted])
    found = list(map(FoundFault.parse, upload.found))
    plots = channel_plots(excerpt.window, upload.plot, found, upload.judged_rpm)
    return Json(excerpt_view(excerpt, plots, _healthy(files, excerpt), has_findings=bool(found)))


def _healthy(files: UploadedFiles, excerpt: Excerpt) -> Window | None:
    """As long a part of the baseline, so that the two floors of noise can be compared."""
    for baseline in files.baselines:
        with suppress(NotFound):
            wanted = Wanted(excerpt.channel, length_s=excerpt.length_s)
            return DiagnosedSource(baseline, files.flags).excerpts([wanted])[0].window
    return None
