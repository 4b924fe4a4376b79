"""Ways to damage bytes, documents and rows."""

import copy

NUMBERS = [0, -1, 1, 2, 3, 255, 65536, 10**7, 2**31, 2**63 - 1, -(2**63), 2**64 - 1, 10**400]
NUMBERS += [0.5, -0.0, 1e-7, 1e-320, 1e18, 3e38, 1e308, -1e308, float("nan"), float("inf")]
TEXTS = [
    "",
    " ",
    "x",
    "0",
    "1e999",
    "nan",
    "\0",
    "\n",
    "\ud800",
    "é°",
    "٣",
    "²",
    "a/b",
    "telemetry",
    "${HOME}",
]
TEXTS += ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "1969-12-31T23:59:59Z", "2026-02-30"]
TEXTS += ["x" * 5000, "9" * 5000, "(" * 3000]
OTHERS = [None, True, [], {}, [[]], [None], [[1, 2], [3]], {"": {}}, [0] * 3000]
CELLS = [
    "",
    " ",
    "nan",
    "inf",
    "-1e308",
    "1e30",
    "1e-320",
    "9" * 40,
    "0",
    "-1",
    "1,5",
    '"',
    "#",
    "°",
    "\0",
    "\n",
]
CELLS += ["x" * 5000, "9" * 5000, "²", "٣"]


def mangled_bytes(rng, data):
    damaged = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        # Headers come first, and hold most of the structure.
        at = rng.randint(0, rng.choice([len(damaged), min(len(damaged), 200)]))
        length = rng.choice([1, 1, 1, 2, 4, 8, 64])
        match rng.randrange(6):
            case 0:
                del damaged[at : rng.choice([at + length, len(damaged)])]
            case 1:
                damaged[at:at] = damaged[at : at + length] * rng.choice([1, 2, 3000])
            case 2:
                damaged[at : at + length] = rng.choice([b"\0", b"\x7f", b"\xff", b"9", b"["]) * length
            case _:
                damaged[at : at + length] = rng.randbytes(length)
    return bytes(damaged)


def _places(document):
    """Each container with each of its keys. Of a long list, the first few and the last."""
    if isinstance(document, dict | list):
        keys = list(document if isinstance(document, dict) else range(len(document)))
        for key in keys if isinstance(document, dict) else {*keys[:4], *keys[-1:]}:
            yield document, key
            yield from _places(document[key])


def mangled_document(rng, document, more=()):
    """`more` has values that mean something to this parser."""
    root = [copy.deepcopy(document)]
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 4])):
        places = list(_places(root))
        (holder, key), (other_holder, other_key) = rng.choice(places), rng.choice(places)
        alike = NUMBERS if isinstance(holder[key], int | float) else TEXTS
        odd = copy.deepcopy(rng.choice(rng.choice([alike, alike, NUMBERS, TEXTS, OTHERS, more or alike])))
        match rng.randrange(8):
            case 0 if holder is not root:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(other_holder[other_key])
            case 2 if isinstance(holder, dict):
                holder[rng.choice([str(other_key), *TEXTS[:3], rng.choice(TEXTS)])] = holder.pop(key)
            case 3 if isinstance(holder, dict):
                holder[str(other_key)] = copy.deepcopy(other_holder[other_key])
            case _:
                holder[key] = odd
    return root[0]


def mangled_csv(rng, lines, more_cells):
    rows = [line.split(",") for line in lines]
    for _ in range(rng.randrange(5)):
        at = rng.choice([rng.randrange(len(rows)), rng.randrange(min(3, len(rows))), len(rows) - 1])
        column, cell = rng.randrange(len(rows[at])), rng.choice(rng.choice([CELLS, more_cells]))
        match rng.randrange(6):
            case 0:
                rows.insert(at, list(rng.choice(rows)))
            case 1:
                rows[at].insert(column, cell)
            case 2:
                rows[at] = rows[at][:column] or [""]
            case 3:
                rows[at:] = [[*row[:column], cell, *row[column + 1 :]] for row in rows[at:]]
            case _:
                rows[at][column] = cell
    text = "\n".join(map(rng.choice(",,,;\t ").join, rows)) + "\n"
    data = text.encode(rng.choice(["utf-8"] * 6 + ["utf-16", "cp1252"]), errors="replace")
    return mangled_bytes(rng, data) if rng.random() < 0.15 else data
