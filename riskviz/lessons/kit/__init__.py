"""What a lesson is made of."""

# ruff: noqa: F401
from riskviz.lessons.kit.exercises import Challenge, Condition, Goal, Prediction
from riskviz.lessons.kit.lesson import Lesson, Poke, View
from riskviz.lessons.kit.parameters import (
    POINTS,
    SEED,
    Choice,
    Number,
    Parameter,
    Settings,
    Subset,
)
from riskviz.lessons.kit.picture import Custom, Figure, Picture, Score, Table
from riskviz.lessons.kit.studies import Progress, Study
