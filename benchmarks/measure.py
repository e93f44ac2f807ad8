"""What every benchmark yields, and how it times."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """Seconds for riskviz and, where there is one, for a peer on the same input."""

    what: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""  # what else the comparison rests on, such as both accuracies


def side_by_side(*calls, repeats=5, warm=True):
    """Median seconds of each call. They take turns, so that noise falls on all alike."""
    seconds = [[] for _ in calls]
    for _ in range(repeats + warm):
        for call, taken in zip(calls, seconds, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[warm:]) for taken in seconds]
