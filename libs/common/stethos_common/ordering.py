"""Names in the order in which people expect them."""

import re


def natural_order(name: str) -> list[int | str]:
    """Puts fan-13 before fan-101."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name))]
