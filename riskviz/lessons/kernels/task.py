"""The settings, learner and axes that every view of this lesson uses."""

from dataclasses import replace
from typing import Any

from riskviz.data.curves import RIPPLE, Samples
from riskviz.learn import colk
from riskviz.lessons.kit import POINTS, SEED, Choice, Settings, marks
from riskviz.lessons.kit import colk as shared

STREAM_LENGTH, MAX_POINTS, DEGREE, OFFSET = 1020, 100, 3, 0.5
TRUTH = RIPPLE.truth()
TRUE_CURVE = marks.line(TRUTH.x, TRUTH.y, "true curve", marks.INK, dash="dot", width=1.5)
X_AXIS, Y_AXIS = marks.axis("x", -1.04, 1.04), marks.axis("y", -2, 2)

KERNEL = Choice(
    "kernel",
    "κ kernel",
    "gaussian",
    f"Gaussian: exp(−(x − x′)²/2c²). Polynomial: (x x′ + {OFFSET:g})^{DEGREE}, with no bandwidth.",
    {"gaussian": "Gaussian", "polynomial": "polynomial"},
)
PARAMETERS = (
    KERNEL,
    replace(shared.STEP_SIZE, default=0.2, low=0.01, high=1.5, valid=(1e-4, 1.5)),
    replace(shared.TRACKING_RATE, default=0.3, low=0.01, valid=(1e-4, 1)),
    replace(shared.RIDGE, default=0.03, low=0.001),
    replace(shared.COMPRESSION_BUDGET, default=0.04, low=0.0001, high=0.5),
    shared.RISK_WEIGHT,
    replace(shared.BANDWIDTH, default=0.15, low=0.02, high=1),
    SEED,
    POINTS,
)
CONSTANT = {"step_decay": 0, "tracking_decay": 0, "budget_decay": 0}


def ripple_stream(settings: Settings, number: int = 0) -> Samples:
    return RIPPLE.draw(STREAM_LENGTH, [settings["seed"], number])


def learner(settings: Settings, **changes: Any) -> colk.Settings:
    """COLK as the page sets it, with constant steps unless `changes` say otherwise."""
    fixed = {"max_points": MAX_POINTS, "degree": DEGREE, "kernel_offset": OFFSET}
    return shared.learner_settings(settings, **fixed | CONSTANT | changes)
