"""The lesson's settings, the learner that they describe, and its equations."""

from typing import Any

from riskviz.learn.colk_settings import COLK, COLKSettings
from riskviz.lessons.kit import POINTS, SEED, Choice, Number, Settings
from riskviz.lessons.kit.records import learner_settings

MAX_POINTS, HUBER_WIDTH, RISK_CAP = 150, 0.5, 1.0
RISK_OF = {"risk_weight": "semivariance", "tilt": "tilt"}

PARAMETERS = (
    Number.of(COLK["tilt"], -1, 1, default=-0.4, step=0.05, valid=(-10, 10)),
    Choice(
        "outliers",
        "outliers are",
        "corrupt",
        "The training data are the same either way. Real shocks also occur in the test data.",
        {"corrupt": "corrupt labels", "shocks": "real shocks"},
    ),
    Choice(
        "risk",
        "risk",
        "tilt",
        "The slides' COLK has the semivariance. Putting Li et al.'s tilt in its loop is our doing.",
        {"tilt": "tilt (Li et al.)", "semivariance": "semivariance (slides)"},
    ),
    Choice(
        "loss",
        "ℓ loss",
        "squared",
        f"What an error costs COLK. Huber's turns linear at {HUBER_WIDTH:g}, which bounds each "
        f"pull. To keep it bounded, the semivariance's u is then capped at {RISK_CAP:g}.",
        {"squared": "squared", "huber": "Huber"},
    ),
    Number("outlier_share", "outlier share", 0.25, "How many labels move.", 0, 0.4, step=0.01),
    Number("outlier_size", "outlier size", 5, "How far they move up.", 0.5, 100, valid=(0, 1e6)),
    Number.of(COLK["step_size"], 0.002, 1, default=0.04),
    Number.of(COLK["tracking_rate"], 0.001, 1),
    Number.of(COLK["ridge"], 0.0001, 0.5, default=0.001, zero=True),
    Number.of(COLK["compression_budget"], 0.00001, 0.3, default=0.008, valid=(0, 1)),
    Number.of(COLK["risk_weight"], 0.01, 5, default=0.05, zero=True),
    Number.of(COLK["bandwidth"], 0.01, 0.5),
    SEED,
    POINTS,
)

# The slides give no loss, ridge or data. We read their "ε = α², K = 5" as ε = Kα².
SLIDES = {
    "risk": "semivariance",
    "risk_weight": 0.1,
    "step_size": 0.02,
    "compression_budget": 0.002,
}
SHOCKS = {"outliers": "shocks", "tilt": 0.25}


def learner(settings: Settings, **changes: Any) -> COLKSettings:
    """COLK as the page sets it, with `changes`."""
    settings = settings | {"max_points": MAX_POINTS, "huber_width": HUBER_WIDTH} | changes
    capped = (settings["loss"], settings["risk"]) == ("huber", "semivariance")
    return learner_settings(settings, risk_cap=RISK_CAP if capped else None)


def polk(settings: Settings, **changes: Any) -> COLKSettings:
    """The same learner with no risk. It is the same whatever the risks' sliders say."""
    plain = {"risk": "tilt", "tilt": 0, "risk_weight": 0, "tracking_rate": 1, "loss": "squared"}
    return learner(settings | plain, **changes)


STEP = r"f \leftarrow (1 - \lambda\alpha)\, f - \alpha\, w\, \nabla\ell"
EQUATIONS = {
    "tilt": (
        r"\text{The tilt of Li et al., in the slides' loop:}",
        r"\min\; \tfrac{1}{\tau} \log \mathbb{E}\, e^{\tau \ell}",
        r"w = e^{\tau \ell} / g, \quad g \leftarrow (1 - \beta)\, g + \beta\, e^{\tau \ell(z')}",
        STEP,
    ),
    "semivariance": (
        r"\text{The slides' own risk:}",
        r"\min\; \mathbb{E}\ell + \eta\, \mathbb{E}(\ell - \mathbb{E}\ell)_+^2",
        r"w = 1 + u, \quad u = 2\eta\, (\ell - g)_+",
        r"g \leftarrow (1 - \beta)\, g + \beta\, \ell(z')",
        STEP + r" + \alpha\, u\, \nabla\ell(z')",
    ),
}
