"""Many runs, done off the slider's path, and the fair way to set a rival."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from riskviz.lessons.kit.picture import Picture

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    picture: Picture | None = None  # the study's panels so far; the last step must give them


@dataclass(frozen=True, kw_only=True)
class Study:
    """It can be stopped at each yield, so it should yield about every 30 ms."""

    run: Callable[[Any], Iterator[Progress]]  # takes the view's run
    label: str  # "20 training runs"
    ignores: Sequence[str] = ()  # parameters whose moves leave its result standing
    button: str = ""  # if given, it starts only when this button is pressed


def gather(
    jobs: Sequence[Job],
    measure: Callable[[Job], Result],
    summary: Callable[[list[Result]], Picture],
    every: int = 5,
) -> Iterator[Progress]:
    """Measure each job, and draw the results so far after `every` jobs and at the end."""
    results = []
    for done, job in enumerate(jobs, start=1):
        results.append(measure(job))
        due = done % every == 0 or done == len(jobs)
        yield Progress(done, len(jobs), summary(results) if due else None)


def median(scores: ArrayLike) -> Any:
    """Across runs, the first axis. A run with no result ranks last, so it flatters no one."""
    middle = np.median(np.where(np.isnan(scores), np.inf, scores), axis=0)
    return np.where(np.isinf(middle), np.nan, middle)[()]


def best(candidates: Sequence[Job], score: Callable[[Job], float]) -> Job:
    """The candidate with the lowest score. One with no result ranks last."""
    return min(candidates, key=lambda each: math.inf if math.isnan(s := score(each)) else s)
