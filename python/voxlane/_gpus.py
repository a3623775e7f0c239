"""Sharing a machine's GPUs among the processes that work on it."""

import fcntl
import itertools
import os
import socket
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

from ._context import devices


class Claim(NamedTuple):
    """A device. Others know that it is taken until `lock` is closed, or this process ends."""

    device: str
    lock: IO[bytes] | None = None


def alike_devices(asked: str | None) -> list[str]:
    """The devices that would do equally well."""
    asked = asked or os.environ.get("VOXLANE_DEVICE") or "auto"
    if asked not in ("auto", "cuda", "opencl"):
        return [asked]
    kinds = {
        each.name: (each.name.partition(":")[0], each.is_gpu)
        for each in devices()
        if each.available and (each.is_gpu if asked == "auto" else each.name.startswith(asked))
    }
    return [name for name, kind in kinds.items() if kind == next(iter(kinds.values()))] or [asked]


def _card_of(device: str) -> str:
    """Launchers such as dask-cuda show each worker the same cards in another order."""
    kind, _, ordinal = device.partition(":")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    card = visible.split(",")[int(ordinal)] if kind == "cuda" and visible else ordinal
    return f"{kind}-{card.strip().replace('/', '-')}"


def claim_device(asked: str | None = None) -> Claim:
    """A device that the fewest others have claimed. Locks, unlike ranks, outlast no dead worker."""
    names = alike_devices(asked)
    if len(names) == 1:
        return Claim(names[0])
    machine = f"voxlane-{socket.gethostname()}-{os.getuid()}"
    places = (
        f"{machine}-{_card_of(name)}-{turn}.lock" for turn in itertools.count() for name in names
    )
    for name, place in zip(itertools.cycle(names), places, strict=True):
        lock = Path(tempfile.gettempdir(), place).open("ab")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return Claim(name, lock)
        except BlockingIOError:
            lock.close()
    raise AssertionError("the turns have no end")
