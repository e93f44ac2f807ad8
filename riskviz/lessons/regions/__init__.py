"""The online kernel SVM: its decision regions, a limit on its risk, and its spread over runs."""

from dataclasses import replace

from riskviz.data.real import CREDITS
from riskviz.learn.colk_settings import COLK
from riskviz.lessons.kit import POINTS, SEED, Choice, Lesson, Number
from riskviz.lessons.regions import limit, regions, runs

PLACE = 4
DATA_SETS = {
    "five_classes": "5 classes of 3 Gaussians",
    "rare_class": "A rare class (2%)",
    "noisy_labels": "10% wrong labels",
    "moons": "Moons",
    "spirals": "Spirals",
    "penguins": "Palmer penguins",
}
CLASSES = {"A": "A ● blue", "B": "B ■ yellow", "C": "C ◆ green", "D": "D ▲ pink", "E": "E ✖ red"}
DATA_HELP = f"Points drawn from known Gaussians, or real penguins: {CREDITS['penguins']}"
CLICK_HELP = "The label of the next point that you add. A class that the data lack is a new one."
LEAST_LIMIT = 0.001

# The defaults and ranges are our choice: the slides give none.
STEP_SIZE = Number.of(COLK["step_size"], 0.01, 1.5, default=0.05, valid=(0.0001, 3))
PARAMETERS = (
    Choice("data_set", "data", "five_classes", DATA_HELP, DATA_SETS),
    STEP_SIZE,
    Number.of(COLK["tracking_rate"], 0.001, 1, default=0.03),
    Number.of(COLK["ridge"], 0.0001, 0.5, default=0.001, zero=True),
    Number.of(COLK["compression_budget"], 0.002, 0.2, default=0.04, valid=(0, 5)),
    Number.of(COLK["risk_weight"], 0.01, 20, zero=True),
    Number.of(COLK["bandwidth"], 0.2, 3, default=0.85, valid=(0.01, 10)),
    Number.of(COLK["cvar_limit"], 0.6, 2, default=1.35, step=0.05, valid=(LEAST_LIMIT, 10)),
    Number.of(COLK["tail_fraction"], 0.01, 0.3, default=0.03, valid=(0.001, 1)),
    # Tail samples step up to α/a, so the view with a limit has a smaller α of its own.
    replace(STEP_SIZE, name="limit_step_size", default=0.012, low=0.002, high=0.1),
    Choice("point_class", "click adds", "A", CLICK_HELP, CLASSES),
    POINTS,
    SEED,
)


def migrate(fields: dict[str, str]) -> dict[str, str]:
    """Format 1 allowed b = 0, which is as far out of reach as the least limit now."""
    return fields | {"cvar_limit": str(LEAST_LIMIT)} if fields.get("cvar_limit") == "0" else fields


def lesson() -> Lesson:
    views = regions.VIEW, limit.VIEW, runs.VIEW
    return Lesson(
        name="regions",
        title="Decision regions",
        parameters=PARAMETERS,
        views=views,
        migrate=migrate,
    )
