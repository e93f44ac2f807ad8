"""COLK from the inside: one step, the compression budget, and where the steps lead."""

from riskviz.lessons.kernels import budget, constant, diminishing, step
from riskviz.lessons.kernels.task import PARAMETERS
from riskviz.lessons.kit import Lesson

PLACE = 3


def lesson() -> Lesson:
    return Lesson(
        name="kernels",
        title="Kernels",
        parameters=(*PARAMETERS, *diminishing.DECAYS),
        views=(step.VIEW, budget.VIEW, diminishing.VIEW, constant.VIEW),
    )
