"""The lesson's settings. Their defaults and ranges are our choice: the slides give none."""

from dataclasses import replace

from riskviz.data.real import CREDITS
from riskviz.lessons.kit import POINTS, SEED, Choice, Number, colk

DATA = Choice(
    "data_set",
    "data",
    "five_classes",
    f"Points drawn from known Gaussians, or real penguins: {CREDITS['penguins']}",
    {
        "five_classes": "5 classes of 3 Gaussians",
        "rare_class": "A rare class (2%)",
        "noisy_labels": "10% wrong labels",
        "moons": "Moons",
        "spirals": "Spirals",
        "penguins": "Palmer penguins",
    },
)
POINT_CLASS = Choice(
    "point_class",
    "a click adds",
    "A",
    "The label of the next point that you add. A class that the data lack becomes a new one.",
    {"A": "A ● blue", "B": "B ■ yellow", "C": "C ◆ green", "D": "D ▲ pink", "E": "E ✖ red"},
)
CVAR_LIMIT = Number(
    "cvar_limit",
    "b CV@R limit",
    1.35,
    "The most that the worst hinge losses may average. A loss above 1 is a mistake.",
    0.6,
    2,
    step=0.05,
    valid=(0, 10),
)
TAIL_FRACTION = Number(
    "tail_fraction",
    "a tail fraction",
    0.03,
    "The share of the worst losses that the limit averages. α is taken by the step size here.",
    0.01,
    0.3,
    valid=(0.001, 1),
)
LIMIT_STEP_SIZE = Number(
    "limit_step_size",
    "α step size",
    0.008,
    "The step of both learners in this view. Tail samples step up to α/a, so keep it small.",
    0.002,
    0.1,
    valid=(0.0001, 3),
)

PARAMETERS = (
    DATA,
    replace(colk.STEP_SIZE, default=0.05, low=0.01, high=1.5, valid=(0.0001, 3)),
    replace(colk.TRACKING_RATE, default=0.03),
    colk.RIDGE,
    replace(colk.COMPRESSION_BUDGET, default=0.04, low=0.002, high=0.2, valid=(0, 5)),
    replace(colk.RISK_WEIGHT, high=20),
    replace(colk.BANDWIDTH, default=0.85, low=0.2, high=3, valid=(0.01, 10)),
    CVAR_LIMIT,
    TAIL_FRACTION,
    LIMIT_STEP_SIZE,
    POINT_CLASS,
    POINTS,
    SEED,
)
