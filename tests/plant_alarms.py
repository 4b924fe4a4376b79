"""A simulated machine that shakes as hard as a test asks, in a `Plant`."""

import numpy as np

from tests.waveforms import shaking

RATE_HZ = 2000


def shake(plant, asset, mm_s, *, seconds=5):
    samples = shaking(30, mm_s, seconds, RATE_HZ)
    samples += (
        1e-4 * (plant.clock.now_us() % 997) / 997 * samples[::-1]
    )  # Or it would read as a stuck sender.
    assert plant.post(asset, samples, RATE_HZ, start=plant.clock.now(seconds=-seconds)).status_code == 202
    plant.clock.advance(seconds=seconds)


def stand(plant, asset, *, seconds=5):
    noise = np.random.default_rng(plant.clock.now_us()).normal(0, 1e-4, seconds * RATE_HZ)
    start = plant.clock.now(seconds=-seconds)
    assert plant.post(asset, noise, RATE_HZ, start=start, rpm=0).status_code == 202
    plant.clock.advance(seconds=seconds)


def alarm_of(plant, asset, mm_s=12, **spec):
    plant.declare(asset, rpm=1800, sensors={"de": {"unit": "g"}}, **spec)
    shake(plant, asset, mm_s)
    [alarm] = plant.items("/v1/alarms", asset=asset)
    return alarm
