"""The online kernel SVM: its decision regions, a limit on its risk, and its spread over runs."""

from riskviz.lessons.kit import Lesson
from riskviz.lessons.regions import limit, regions, runs
from riskviz.lessons.regions.parameters import PARAMETERS

PLACE = 4


def lesson() -> Lesson:
    views = regions.VIEW, limit.VIEW, runs.VIEW
    return Lesson(name="regions", title="Decision regions", parameters=PARAMETERS, views=views)
