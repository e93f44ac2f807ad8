"""CV@R-SGD on the poster's ridge problem: its rate, one step, its theory, and what it buys."""

from riskviz.lessons.convergence import frontier, problem, rate, step, theorem
from riskviz.lessons.kit import POINTS, SEED, Lesson

PLACE = 2


def lesson() -> Lesson:
    return Lesson(
        name="convergence",
        title="Convergence",
        parameters=(*problem.PARAMETERS, SEED, POINTS),
        views=(rate.VIEW, step.VIEW, frontier.VIEW, theorem.VIEW),
    )
