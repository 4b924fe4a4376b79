"""The scalogram beside PyWavelets and ssqueezepy: `python -m benchmarks.speed.cwt`."""

import os

import numpy as np
from scipy import fft

from benchmarks.speed.side_by_side import Row, rates
from stethos_signals.representations.wavelets import MORLET_CENTRE, scale_frequencies, scalogram

SEGMENT = 784
PADDED = 1024
SCALES = 64
BATCH = 32
# Each library samples and pads the same wavelet in its own way.
MIN_AGREEMENT = 0.97


def _transforms_alone() -> None:
    """What no exact scalogram can do without, on one segment's worth of memory, which stays in the cache."""
    analytic, magnitudes = np.zeros((SCALES, PADDED), np.complex64), np.empty((SCALES, SEGMENT), np.float32)
    for _ in range(BATCH):
        np.abs(fft.ifft(analytic, norm="forward", overwrite_x=True)[:, :SEGMENT], out=magnitudes)


def measure() -> list[Row]:
    os.environ["SSQ_PARALLEL"] = "0"  # One core each.
    import pywt
    import ssqueezepy

    segments = np.random.default_rng(0).standard_normal((BATCH, SEGMENT), np.float32)
    frequencies = scale_frequencies(SEGMENT, SCALES)
    morlet = pywt.ContinuousWavelet(f"cmor2-{MORLET_CENTRE / 2 / np.pi:.6f}", dtype=np.float32)
    # Given as an object, ssqueezepy keeps its filter bank from call to call.
    cached = ssqueezepy.Wavelet(("morlet", {"mu": MORLET_CENTRE, "dtype": "float32"}))
    scales = MORLET_CENTRE / 2 / np.pi / frequencies

    def with_ssqueezepy(rows: np.ndarray) -> np.ndarray:
        return np.abs(
            ssqueezepy.cwt(rows, cached, scales=scales[::-1].copy(), padtype="zero", cache_wavelet=True)[0]
        )[..., ::-1, :]

    peers = {
        "PyWavelets, batched, FFT": lambda: np.abs(
            pywt.cwt(segments, scales, morlet, method="fft")[0]
        ).swapaxes(0, 1),
        "ssqueezepy, batched": lambda: with_ssqueezepy(segments),
        "ssqueezepy, one by one": lambda: [with_ssqueezepy(row) for row in segments],
    }
    ours = scalogram(segments, scales=SCALES)
    for name, peer in peers.items():
        agreement = np.corrcoef(np.asarray(peer())[:, SCALES // 4].ravel(), ours[:, SCALES // 4].ravel())[
            0, 1
        ]
        assert agreement > MIN_AGREEMENT, (name, agreement)
    jobs = peers | {"ours": lambda: scalogram(segments, scales=SCALES), "bound": _transforms_alone}
    rate = rates({name: (work, BATCH) for name, work in jobs.items()})
    fastest = max(peers, key=rate.__getitem__)
    work = f"CWT, {SEGMENT} samples × {SCALES} scales"
    return [
        *(Row(work, rate["ours"], name, rate[name], 3.5 if name == fastest else None) for name in peers),
        Row("Its inverse FFTs and magnitudes alone", rate["bound"], fastest, rate[fastest], None),
    ]


if __name__ == "__main__":
    print(*measure(), sep="\n")
