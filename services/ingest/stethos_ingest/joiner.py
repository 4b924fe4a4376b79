"""The stage that joins short blocks into windows.

Blocks wait in the stage's state, so acknowledged samples survive a crash. A run of contiguous blocks is
released when it fills a window, when newer data has left it behind, or when nothing has come for a while.
Only samples that came before are dropped, and their content tells them: a time proves nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xxhash
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.clock import MINUTE_US, SECOND_US
from stethos_common.limits import MAX_CHANNELS
from stethos_common.stages import AssetState, Classifiers, Stage
from stethos_common.windows import Window

WAIT_US = 2 * SECOND_US
# Senders stamp blocks from a clock that jitters. A lost block is a gap of a whole block, so it still shows.
JITTER_SHARE = 0.25
MAX_JITTER_US = 20_000
# Stretches of time that are remembered as used, to tell a clock that was set back from a late block.
REMEMBERED_SPANS = 256
# A resend of a block that is older than these is joined again, which loses nothing.
REMEMBERED_BLOCKS = 1024
# A block that has this many of the last samples, at their time, overlaps the block before it.
TAIL_SAMPLES = 32
# One block that comes so often and for so long is no retry. Inference must see that the sender is stuck.
STUCK_REPEATS = 5
STUCK_FOR_US = 5 * MINUTE_US
_WAITING = "waiting/"

Spans = tuple[tuple[int, int], ...]


class _Waiting(NamedTuple):
    key: str
    block: Window


Run = list[_Waiting]


class _ChannelSet(Struct, frozen=True, array_like=True):
    """What has come of channels that are sent together."""

    spans: Spans = ()
    tail: bytes = b""
    """The last block's last samples, interleaved."""
    tail_end_us: int = 0


class _JoinState(Struct, frozen=True, array_like=True):
    spans: Spans = ()
    """Stands in for the tracks of a state that was stored without any."""
    waiting_us: int = 0
    """At least as much signal as is waiting. With `heard_us`, it spares most blocks a look at the others."""
    heard_us: int = 0
    tracks: dict[str, _ChannelSet] = {}
    """By the channels' names."""
    digests: bytes = b""
    """Of the last blocks, oldest first."""
    repeats: int = 0
    """Of the last block."""


def stage(_: Classifiers) -> Stage[Window, Window]:
    return Stage(accepts=Window, step=join, tick=release_overdue, waits_under=_WAITING)


def join(block: Window, state: AssetState) -> list[Window]:
    key, prefix = f"received/{block.sensor}", f"{_WAITING}{block.sensor}/"
    before, windows = state.get(key, _JoinState) or _JoinState(), []
    names = "\0".join([channel.name for channel in block.channels])
    digest = _digest(block, names)
    # Judged by time of receipt, so that reading the blocks again after a crash gives the same windows.
    quiet_us = block.received_us - before.heard_us
    if quiet_us > WAIT_US:
        windows += _release_overdue(state, prefix, block.received_us)
    if digest in before.digests:
        repeats = before.repeats + 1 if before.digests.endswith(digest) else 0
        state.put(key, replace(before, repeats=repeats))
        return [*windows, block] if repeats >= STUCK_REPEATS and quiet_us >= STUCK_FOR_US else windows

    track = before.tracks.get(names) or _ChannelSet(before.spans)
    spans = track.spans
    if _overlaps(block, spans):
        block = _after_tail(block, track)
        if _overlaps(block, spans):
            # The clock went back or stands still. What waits must not be spliced to these samples.
            for run in _runs(state, prefix):
                windows += _take(run, state).cut() if _share_channels(run[0].block, block) else []
            spans = ()
    place = f"{prefix}{block.start_us:020d}"
    is_alone = len(before.tracks) == (names in before.tracks)
    if is_alone or not _add_to_partner(block, place, state):
        state.put(f"{place}/{digest.hex()}", block)

    end_us = block.end_us
    tail = block.samples[:, -TAIL_SAMPLES:].T.tobytes()
    tracks = before.tracks | {names: _ChannelSet(_with_block(spans, block), tail, end_us)}
    if len(tracks) > MAX_CHANNELS:
        tracks = {names: tracks[names]}
    waiting_us = before.waiting_us + end_us - block.start_us + 1
    if (
        len(tracks[names].spans) != len(spans)
        or waiting_us >= block.time_us(block.full_length) - block.start_us
    ):
        windows += _release_finished(state, prefix, block)
        waiting_us = sum(each.end_us - each.start_us + 1 for _, each in _waiting(state, prefix))
    digests = (before.digests + digest)[-REMEMBERED_BLOCKS * len(digest) :]
    state.put(key, _JoinState((), waiting_us, block.received_us, tracks, digests))
    return windows


def _release_finished(state: AssetState, prefix: str, newest: Window) -> list[Window]:
    windows = []
    for run in _runs(state, prefix):
        first, lengths = run[0].block, [block.length for _, block in run]
        length, full_length = sum(lengths), first.full_length
        window_us = first.time_us(full_length) - first.start_us
        left_behind = newest.end_us - run[-1].block.end_us >= window_us and _share_channels(first, newest)
        if left_behind or max(lengths) >= full_length:
            windows += _take(run, state).cut()
        elif length >= full_length:
            whole = length - length % full_length
            windows += _take(run, state).part(0, whole).cut()
            _put_back(run, length - whole, state)
    return windows


def release_overdue(state: AssetState, now_us: int) -> list[Window]:
    return _release_overdue(state, _WAITING, now_us)


def _release_overdue(state: AssetState, prefix: str, now_us: int) -> list[Window]:
    windows: list[Window] = []
    if all(now_us - block.received_us <= WAIT_US for _, block in _waiting(state, prefix)):
        return windows
    for run in _runs(state, prefix):
        last = run[-1].block
        if now_us - max(block.received_us for _, block in run) > WAIT_US + 2 * (last.end_us - last.start_us):
            windows += _take(run, state).cut()
    return windows


def _digest(block: Window, names: str) -> bytes:
    digest = xxhash.xxh3_64(f"{block.start_us} {block.sample_rate_hz} {names}".encode())
    digest.update(np.ascontiguousarray(block.samples).data)
    return digest.digest()


def _jitter_us(block: Window) -> float:
    return min(JITTER_SHARE * (block.end_us - block.start_us), MAX_JITTER_US)


def _overlaps(block: Window, spans: Spans) -> bool:
    if not spans or block.start_us >= spans[-1][1]:
        return False
    # A microsecond is rounding.
    start_us, end_us, jitter_us = block.start_us, block.end_us, max(_jitter_us(block), 1)
    return any(min(until_us, end_us) - max(from_us, start_us) > jitter_us for from_us, until_us in spans)


def _after_tail(block: Window, track: _ChannelSet) -> Window:
    """The block without its start, if that repeats the end of the block before it."""
    repeated = round((track.tail_end_us - block.start_us) * block.sample_rate_hz / SECOND_US)
    if track.tail and 0 < repeated < block.length:
        head = block.samples[:, max(repeated - TAIL_SAMPLES, 0) : repeated].T.tobytes()
        if head.endswith(track.tail) or track.tail.endswith(head):
            return block.part(repeated, block.length)
    return block


def _share_channels(one: Window, other: Window) -> bool:
    return not {each.name for each in one.channels}.isdisjoint(each.name for each in other.channels)


def _add_to_partner(block: Window, place: str, state: AssetState) -> bool:
    """Puts the channels into a waiting block that has other channels for the same times, if there is one."""

    def conditions(each: Window) -> tuple[object, ...]:
        return (
            each.start_us,
            each.length,
            each.sample_rate_hz,
            each.profile,
            each.context.program,
            each.backfill,
        )

    for key, partner in _waiting(state, place):
        channels = partner.channels + block.channels
        fits = len(channels) <= MAX_CHANNELS and not _share_channels(partner, block)
        if fits and conditions(partner) == conditions(block):
            # By name, so that it does not matter which came first.
            order = np.argsort([channel.name for channel in channels])
            together = replace(
                partner,
                channels=tuple(channels[row] for row in order),
                samples=np.concatenate((partner.samples, block.samples))[order],
                received_us=block.received_us,
            )
            state.put(key, together)
            return True
    return False


def _with_block(spans: Spans, block: Window) -> Spans:
    start_us, end_us = block.start_us, block.end_us
    if spans and abs(start_us - spans[-1][1]) <= 1:
        return (*spans[:-1], (spans[-1][0], end_us))
    jitter_us = _jitter_us(block)
    touching = [span for span in spans if span[0] <= end_us + jitter_us and span[1] >= start_us - jitter_us]
    starts, ends = zip((start_us, end_us), *touching, strict=True)
    apart = [span for span in spans if span not in touching][1 - REMEMBERED_SPANS :]
    return tuple(sorted([*apart, (min(starts), max(ends))]))


def _waiting(state: AssetState, prefix: str) -> list[_Waiting]:
    """In the order of their times."""
    return [_Waiting(key, block) for key in state.keys(prefix) if (block := state.get(key, Window))]


def _runs(state: AssetState, prefix: str) -> list[Run]:
    runs: list[Run] = []
    latest: dict[object, Run] = {}
    for each in _waiting(state, prefix):
        run = latest.get(each.block.channels)
        if run and _continues(run[-1].block, each.block):
            run.append(each)
        else:
            run = latest[each.block.channels] = [each]
            runs.append(run)
    return runs


def _continues(before: Window, after: Window) -> bool:
    def conditions(block: Window) -> tuple[object, ...]:
        return block.sensor, block.sample_rate_hz, block.profile, block.context.program, block.rpm == 0

    gap_us = abs(after.start_us - before.end_us)
    is_adjacent = gap_us <= 1 or gap_us <= max(_jitter_us(before), _jitter_us(after))
    return is_adjacent and conditions(before) == conditions(after)


def _take(run: Run, state: AssetState) -> Window:
    for key, _ in run:
        state.put(key, None)
    blocks = [block for _, block in run]
    context = replace(
        blocks[0].context,
        rpm=_median([block.context.rpm for block in blocks]),
        load=_median([block.context.load for block in blocks]),
    )
    return replace(
        blocks[0],
        samples=np.concatenate([block.samples for block in blocks], axis=1),
        context=context,
        received_us=max(block.received_us for block in blocks),
        backfill=all(block.backfill for block in blocks),
    )


def _put_back(run: Run, length: int, state: AssetState) -> None:
    """The run's last `length` samples wait for the next window, in their own blocks' places."""
    for key, block in reversed(run):
        if length > 0:
            rest = block.part(max(block.length - length, 0), block.length)
            state.put(key, rest)
            length -= rest.length


def _median(values: Sequence[float | None]) -> float | None:
    known = sorted(value for value in values if value is not None)
    return known[len(known) // 2] if known else None
