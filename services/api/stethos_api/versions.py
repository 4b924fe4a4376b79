"""The one way in which a write finds out that someone else wrote first: `ETag`, `If-Match` and 412.

An answer names the version of what it shows. A write may name the version that it builds on, and its route
compares that with what is stored, under the lock and in the transaction that go on to change it.
"""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Header

from stethos_runtime.web.errors import Outdated
from stethos_runtime.web.responses import Json

ANY = "*"


def version_of(state: Any) -> str:
    return f'"{hashlib.sha256(msgspec.json.encode(state, order="sorted")).hexdigest()[:20]}"'


def versioned(content: Any, state: Any) -> Json:
    """`state` is the part of `content` that people change, so that a new reading makes no conflict."""
    return Json(content, headers={"ETag": version_of(state)})


@dataclass(frozen=True)
class Precondition:
    if_match: Annotated[
        str | None, Header(description="The `ETag` that this change builds on. 412 if that is outdated.")
    ] = None
    if_none_match: Annotated[
        str | None, Header(description="`*` to create only. 412 if the name is taken.")
    ] = None

    def check(self, state: Any, what: str, *, by: str | None = None) -> None:
        """`state` is as for `versioned`, or None for what does not exist. `by` is who last changed it."""
        if self.if_none_match == ANY and state is not None:
            raise Outdated(f"{what} exists already: choose another ID, or edit that one")
        if self.if_match is None:
            return
        # A proxy that compresses an answer marks its tag as weak.
        expected = {tag.strip().removeprefix("W/") for tag in self.if_match.split(",")}
        if state is None or not expected & {ANY, version_of(state)}:
            done = "deleted" if state is None else "changed"
            author = f" by {by}" if by else ""
            raise Outdated(f"{what} was {done}{author} after you opened it, so nothing was saved")


Expected = Annotated[Precondition, Depends()]
