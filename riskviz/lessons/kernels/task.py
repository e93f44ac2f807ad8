"""The settings, learner and axes that every view of this lesson uses."""

from typing import Any

from riskviz.data.curves import RIPPLE, Samples
from riskviz.learn.colk_settings import COLK, COLKSettings
from riskviz.lessons.kit import POINTS, SEED, Choice, Number, Settings, marks
from riskviz.lessons.kit.records import learner_settings

STREAM_LENGTH, MAX_POINTS, DEGREE, OFFSET = 1020, 100, 3, 0.5
TRUTH = RIPPLE.truth()
TRUE_CURVE = marks.line(TRUTH.x, TRUTH.y, "true curve", marks.INK, dash="dot", width=1.5)
X_AXIS, Y_AXIS = marks.axis("x", -1.04, 1.04), marks.axis("y", -2, 2)
DECAYS = ("step_decay", "tracking_decay", "budget_decay")
OBJECTIVE = (
    r"\min_f \; \mathbb{E}\ell + \eta\, \mathbb{E}(\ell - \mathbb{E}\ell)_+^2"
    r" + \frac{\lambda}{2} \|f\|^2"
)
SHAPE = f"The shape of a bump: a bell of width c, or the cubic (x d + {OFFSET:g})³."
KERNELS = {"gaussian": "Gaussian", "polynomial": "polynomial"}

PARAMETERS = (
    Choice("kernel", "κ kernel", "gaussian", SHAPE, KERNELS),
    Number.of(COLK["step_size"], 0.01, 1.5, default=0.2, valid=(1e-4, 1.5)),
    Number.of(COLK["tracking_rate"], 0.01, 1, default=0.3, valid=(1e-4, 1)),
    Number.of(COLK["ridge"], 0.001, 0.5, default=0.03, zero=True),
    Number.of(COLK["compression_budget"], 0.0001, 0.5, default=0.04, valid=(0, 1)),
    Number.of(COLK["risk_weight"], 0.01, 5, zero=True),
    Number.of(COLK["bandwidth"], 0.02, 1, default=0.15),
    SEED,
    POINTS,
    Number.of(COLK["step_decay"], 0, 2, default=0.8, step=0.05),
    Number.of(COLK["tracking_decay"], 0, 2, default=0.55, step=0.05),
    Number.of(COLK["budget_decay"], 0, 4, default=1.6, step=0.05),
)


def ripple_stream(settings: Settings, number: int = 0) -> Samples:
    return RIPPLE.draw(STREAM_LENGTH, [settings["seed"], number])


def learner(settings: Settings, **changes: Any) -> COLKSettings:
    """COLK as the page sets it, with constant steps unless `changes` say otherwise."""
    fixed = {"max_points": MAX_POINTS, "degree": DEGREE, "kernel_offset": OFFSET}
    return learner_settings(settings, **fixed | dict.fromkeys(DECAYS, 0) | changes)
