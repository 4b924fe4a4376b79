"""JSON answers and downloads. Returning `Json` from a route skips FastAPI's much slower encoder."""

from typing import Any

import msgspec
import numpy as np
from starlette.responses import JSONResponse


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")


encode_json = msgspec.json.Encoder(enc_hook=_plain).encode


class Json(JSONResponse):
    """Takes structs, dataclasses and arrays as well. NaN becomes null."""

    def render(self, content: Any) -> bytes:
        return encode_json(content)


def attachment(file_name: str) -> dict[str, str]:
    """The headers of a download. The name is not escaped, so it must not be a user's free text."""
    return {"Content-Disposition": f'attachment; filename="{file_name}"'}
