"""The dashboard's files. They are open, and hold no data: the page asks the API for that, with a key."""

import base64
import hashlib
import json
import re
from functools import cache
from importlib import resources
from pathlib import Path
from typing import get_args

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from stethos_common.assets import CRITICALITIES
from stethos_common.profiles import ChannelRole, Duty
from stethos_common.sent_spectra import TO_RMS
from stethos_common.units import PRINTED_UNITS, UNIT_SUFFIXES, UNITS
from stethos_common.vocabulary import Severity
from stethos_diagnosis.health import band
from stethos_report.wording import LIKELY_CAUSE

OPEN_PATHS = ("/", "/static/*")
STATIC = Path(__file__).parents[1] / "static"
# The build puts Plotly's script there.
PLOTLY = Path(str(resources.files("stethos_scripts") / "plotly.min.js"))
# What the page imports from vocabulary.js, so that each of these is written only in Python.
VOCABULARY = {
    "LIKELY_CAUSE": LIKELY_CAUSE,
    "TO_RMS": TO_RMS,
    "SEVERITIES": list(Severity),
    "HEALTH_BANDS": {severity: band(severity) for severity in Severity},
    "CRITICALITIES": CRITICALITIES,
    "DUTIES": get_args(Duty),
    "ROLES": get_args(ChannelRole),
    "UNIT_NAMES": list(UNITS),
    "PRINTED_UNITS": PRINTED_UNITS,
    "UNIT_SUFFIXES": UNIT_SUFFIXES,
}

router = APIRouter(include_in_schema=False)

_files = StaticFiles(directory=STATIC)
_files.all_directories.append(PLOTLY.parent)


@cache
def _headers() -> dict[str, str]:
    # Plotly adds two style elements: an empty one, and one for its maps. Their digests let in no other.
    bundle = PLOTLY.read_bytes()
    styles = [b"", *re.findall(rb"textContent=`(\.maplibregl[^`]*)`", bundle)]
    digests = " ".join(
        f"'sha256-{base64.b64encode(hashlib.sha256(each).digest()).decode()}'" for each in styles
    )
    return {
        "Content-Security-Policy": (
            f"default-src 'none'; script-src 'self'; style-src 'self' {digests}; img-src 'self' data:; "
            # Plotly sets these on exponents and images.
            "style-src-attr 'unsafe-inline'; "
            "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        ),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        # The browser asks each time, so an upgrade never mixes old files with new.
        "Cache-Control": "no-cache",
    }


@router.api_route("/", methods=["GET", "HEAD"])
async def index(request: Request) -> Response:
    return await static_file("index.html", request)


@router.get("/static/vocabulary.js")
async def vocabulary() -> Response:
    module = "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in VOCABULARY.items())
    return Response(module, media_type="text/javascript", headers=_headers())


@router.get("/static/{path:path}")
async def static_file(path: str, request: Request) -> Response:
    response = await _files.get_response(path, request.scope)
    response.headers.update(_headers())
    return response
