"""The context that a task computes in."""

import functools
import sys
import threading

from .._context import Context, current_context
from .._gpus import Claim, claim_device

_claiming = threading.Lock()


@functools.cache
def _claim_for_life(threads: int) -> tuple[Context, Claim]:
    claim = claim_device()
    return Context(claim.device, threads=threads), claim


def task_context() -> Context:
    """On a cluster, the worker's own GPU, or else as many CPU threads as the worker has."""
    if "distributed" not in sys.modules or Context._chosen:
        return current_context()
    try:
        worker = sys.modules["distributed"].get_worker()
    except ValueError:
        return current_context()
    with _claiming:
        return _claim_for_life(worker.state.nthreads)[0]
