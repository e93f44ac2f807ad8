"""Two loss distributions with one mean, and the measures that tell them apart."""

from riskviz.lessons.kit import Lesson
from riskviz.lessons.tails import measures, samples, threshold

PLACE = 1


def lesson() -> Lesson:
    views = measures.VIEW, threshold.VIEW
    return Lesson(name="tails", title="Tails", parameters=samples.PARAMETERS, views=views)
