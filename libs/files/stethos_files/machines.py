"""A table that names the machine in each row, as a route's does: which asset each name stands for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from stethos_common.assessments import derived_id
from stethos_common.errors import BadInput
from stethos_files.columns import words
from stethos_files.failures import listing
from stethos_files.omissions import Omissions
from stethos_files.setups import DEFAULT_ASSET, Setup

MACHINE = re.compile(r"(asset|machine|equipment|maschine) ?(id|name|no)?")
# Together with the mark between them, within an identifier's 64 characters.
_LONGEST_KEPT, _DIGEST_LENGTH = 55, 8


def as_identifier(name: str) -> str:
    """`Pump 101` becomes `Pump_101`. A name that loses letters on the way gets a digest, to keep it apart."""
    parts = unicodedata.normalize("NFKD", name)
    unaccented = "".join(each for each in parts if not unicodedata.combining(each))
    whole = re.sub(r"[^\w.-]+", "_", unaccented).strip("_.-")
    kept = whole.encode("ascii", "ignore").decode().strip("_.-")[:_LONGEST_KEPT]
    return kept if kept == whole != "" else f"{kept}_{derived_id(parts)[:_DIGEST_LENGTH]}".lstrip("_")


def setups_by_machine(names: Sequence[str], setup: Setup, omissions: Omissions) -> dict[str, Setup]:
    """For each name whose rows are to be read. The empty name is that of a table that gives none."""
    if list(names) == [""]:
        return {"": setup.of_one_machine()}
    if setup.asset_id != DEFAULT_ASSET:
        return dict.fromkeys(_chosen(names, setup, omissions), setup)
    if "" in names:
        raise BadInput("some rows name no machine: fill the machine's column in every row")
    known = {
        _key(alias): asset_id
        for field in ("name", "external_id", None)
        for asset_id, asset in setup.plant.items()
        if (alias := getattr(asset, field) if field else asset_id)
    }
    setups = {}
    for name in names:
        asset_id = name if name in setup.plant else known.get(_key(name)) or as_identifier(name)
        setups[name] = replace(
            setup, asset_id=asset_id, asset=setup.plant.get(asset_id, setup.asset), plant={}
        )
    if setup.plant and (unknown := [name for name in names if setups[name].asset_id not in setup.plant]):
        omissions.say(f"Not in the asset file, so judged with no speed, train or bearing: {listing(unknown)}")
    return setups


def _chosen(names: Sequence[str], setup: Setup, omissions: Omissions) -> list[str]:
    """A table of one machine is the chosen asset's, whatever it calls it."""
    aliases = {_key(each) for each in (setup.asset_id, setup.asset.name, setup.asset.external_id) if each}
    own = list(names) if len(names) == 1 else [name for name in names if _key(name) in aliases]
    if not own:
        raise BadInput(f"it has no rows of {setup.asset_id}: its machines are {listing(sorted(names))}")
    omissions.leave_out(sorted(set(names) - set(own)), "as other machines")
    return own


def _key(name: str) -> str:
    """`P-101`, `p101` and `P 101` are one machine, but `P1-11` and `P11-1` are two."""
    return " ".join(re.findall(r"\d+|[^\W\d]+", words(name)))
