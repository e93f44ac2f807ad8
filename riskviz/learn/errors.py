"""Divergence, defined once for both learners."""

from typing import Any

import numpy as np

from riskviz.learn.jit import compiled

BLOW_UP = 100.0


class DivergenceError(ValueError):
    """Training blew up. The message names the settings to lower, and `settings` lists them."""

    def __init__(self, message: str, settings: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.settings = settings


@compiled(forceinline=True)
def diverged(size: Any, largest_target: Any) -> Any:
    """Whether a prediction or error of this size is NaN, or over 100 times the largest |y| so far.

    It takes numbers or arrays, in compiled code and outside it.

    >>> diverged(np.array([99, 101, np.nan]), 1.0)
    array([False,  True,  True])
    """
    return np.logical_not(size / BLOW_UP <= largest_target)


def ended_astray(risk: float, risk_at_zero: float) -> bool:
    """Whether a fit ends well above where it began, as steps can without ever blowing up."""
    return not risk <= 1.5 * risk_at_zero
