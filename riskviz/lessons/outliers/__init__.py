"""Outliers: a bounded slope resists corrupt labels; the risk term hedges against real shocks."""

from riskviz.lessons.kit import Lesson
from riskviz.lessons.outliers import fit, real, runs, spread
from riskviz.lessons.outliers.task import PARAMETERS

PLACE = 5


def lesson() -> Lesson:
    return Lesson(
        name="outliers",
        title="Outliers",
        parameters=(*PARAMETERS, spread.VARY, real.DATA_SET),
        views=(fit.VIEW, runs.VIEW, spread.VIEW, real.VIEW),
    )
