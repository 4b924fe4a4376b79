"""One verdict for a recording that holds several machines, as a route does."""

from collections.abc import Mapping
from dataclasses import replace

from stethos_diagnosis.summary import Diagnosis

# A machine that could not be judged comes before the sound ones, and after any fault.
UNJUDGED_RANK = 0.5


def worst_machine(by_asset: Mapping[str, Diagnosis]) -> Diagnosis:
    def rank(asset: str) -> float:
        severity = by_asset[asset].severity
        return UNJUDGED_RANK if severity is None else severity.rank

    first, *others = sorted(by_asset, key=rank, reverse=True)
    if not others:
        return by_asset[first]
    notes = [
        f"It holds {len(by_asset)} machines. This is the verdict on {first}: choose another with --asset"
    ]
    notes += [f"{asset} is {_in_brief(by_asset[asset])}" for asset in others if rank(asset)]
    if sound := [asset for asset in others if not rank(asset)]:
        notes.append(f"No fault was found on {', '.join(sound)}")
    return replace(by_asset[first], notes=(*notes, *by_asset[first].notes))


def _in_brief(diagnosis: Diagnosis) -> str:
    faults = dict.fromkeys(each.fault.replace("_", " ") for each in diagnosis.findings)
    return f"{diagnosis.severity}: {', '.join(faults)}" if faults else "not judged"
