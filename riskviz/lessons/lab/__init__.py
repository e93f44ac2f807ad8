"""The tuning lab: your own table in, a tuned model and its script out."""

from riskviz.lessons.kit import Lesson

PLACE = 6


def lesson() -> Lesson:
    # Every page imports this module, and only the lab needs pandas.
    from riskviz.lessons.lab.assembly import opening

    return opening()
