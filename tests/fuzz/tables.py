"""Recordings as text, in each layout that we recognise."""

import contextlib
import functools

from tests.files.reading import read_whole
from tests.fuzz.mangling import mangled_csv

LAYOUTS = [
    ("time [s],x [g],y [g],rpm", "{t},{x},{x},1500"),
    ("Pump 7\nSample rate: 1 kHz\nx,y\ng,g", "{x},{x}"),
    ("time,oil [°C],load [%],program,cycle", "2026-10-25 02:{m:02}:{s:02},{x},50,A,{m}"),
    ("Date,Time,oil", "25.10.2026,02:{m:02}:{s:02},{x}"),
    ("time,tag,value,unit,quality", "2026-10-25T01:{m:02}:{s:02}Z,tag{k},{x},A,Good"),
    ("time,machine,point,v [mm/s],rpm", "17000000{s:02},P{k},DE,{x},900"),
    ("", "9,{m},{s},{k}00,{x}"),
    ("year,month,day,hour,minute,second,x", "2026,3,29,1,{m},{s},{x}"),
    ("X,CH1,Start,Increment,\nSequence,Volt,-0.5,1e-3", "{i},{x},"),
    ("Record Length,200,,0,0.1\nSample Interval,1e-3,,0.0005,0.1", ",,,{t},{x}"),
    ("time,p", "{m:02}:{s:02}.5,{x}"),
]
CELLS = [
    "Bad",
    "time",
    "tag",
    "2026-02-30",
    "0001-01-01",
    "2199-12-31",
    "99:99",
    "00:00",
    "1 g",
    "true",
    "Start",
]
FLAGS = {
    "sample_rate": [1000, 1],
    "time_zone": ["Europe/Berlin"],
    "time_unit": ["s", "d"],
    "decimal": [","],
    "channels": [["x"], ["ch1"]],
    "unit": ["g"],
    "ignore_time": [True],
}


def _attempt(path, rng):
    header, form = rng.choice(LAYOUTS)
    lines = header.splitlines() + [
        form.format(i=i, t=i / 1000, x=round(rng.gauss(0, 1), 4), m=i // 60, s=i % 60, k=i % 3)
        for i in range(rng.choice([1, 3, 20, 200]))
    ]
    path.write_bytes(mangled_csv(rng, lines, CELLS))
    flags = {name: rng.choice(values) for name, values in FLAGS.items() if rng.random() < 0.1}
    assert read_whole(path, **flags).messages


@contextlib.contextmanager
def attempts(folder):
    yield functools.partial(_attempt, folder / "a.csv")
