"""What the knowledge graph says to do."""

from typing import Literal

from msgspec import Struct


class Advice(Struct, frozen=True, kw_only=True):
    cause: str
    action: str
    confidence: float
    path: tuple[str, ...]
    """Names of the entities from the phenomenon to the action."""
    check: str | None = None
    """What tells this cause from the others."""
    urgency: str | None = None
    lock_out: bool = False
    basis: Literal["known", "inferred"] = "known"
    cause_id: str | None = None
    """What a maintenance record names to confirm this cause."""
    part: str | None = None
    fault: str | None = None
    """The failure mode alone: the short form of `cause`."""
    confirmed: int = 0
    """How many maintenance records on this kind of asset found this cause."""
    causes: tuple[str, ...] = ()
    """Each thing that brings the fault about, which `cause` joins into one text."""
    actions: tuple[str, ...] = ()
    """Each thing to do, which `action` joins likewise, after the lock-out."""
