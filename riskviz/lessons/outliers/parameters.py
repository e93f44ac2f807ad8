"""The lesson's settings, the learner that they describe, and its equations."""

from dataclasses import replace
from typing import Any

from riskviz.learn import colk
from riskviz.lessons.kit import POINTS, SEED, Choice, Number, Settings
from riskviz.lessons.kit import colk as shared

MAX_POINTS, HUBER_WIDTH, RISK_CAP, THRESHOLD_STEP = 150, 0.5, 1.0, 0.01
RISK_OF = {"tail_fraction": "cvar", "risk_weight": "semivariance", "tilt": "tilt"}

PARAMETERS = (
    Number.of(colk.COLK["tilt"], -1, 1, default=-0.4, step=0.05, valid=(-10, 10)),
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
        "The rule that weighs a sample. The slides' COLK has the semivariance. Putting Li et "
        "al.'s tilt, or the poster's CV@R step, into its loop is our doing.",
        {
            "tilt": "tilt (Li et al.)",
            "semivariance": "semivariance (slides)",
            "cvar": "CV@R (poster)",
        },
    ),
    Choice(
        "loss",
        "ℓ loss",
        "squared",
        f"What an error costs COLK. Huber's turns linear at {HUBER_WIDTH:g}, which bounds each "
        f"pull. To keep it bounded, the semivariance's u is then capped at {RISK_CAP:g}.",
        {"squared": "squared", "huber": "Huber"},
    ),
    Number(
        "outlier_share", "outlier share", 0.25, "The share of labels that move.", 0, 0.4, step=0.01
    ),
    Number("outlier_size", "outlier size", 5, "How far they move up.", 0.5, 100, valid=(0, 1e6)),
    replace(shared.STEP_SIZE, default=0.04),
    shared.TRACKING_RATE,
    shared.RIDGE,
    replace(shared.COMPRESSION_BUDGET, default=0.008),
    replace(shared.RISK_WEIGHT, default=0.05),
    Number.of(colk.COLK["tail_fraction"], 0.02, 1, default=0.1),
    shared.BANDWIDTH,
    SEED,
    POINTS,
)
OUTLIERS = ("outlier_share", "outlier_size")
RULES = ("loss", "risk", "risk_weight")
CONTROLS = ("tilt", "outliers", *OUTLIERS, "tracking_rate", "step_size", *RULES)
MORE = ("tail_fraction", "compression_budget", "ridge", "bandwidth")

# The slides give no loss, ridge or data. We read their "ε = α², K = 5" as ε = Kα².
SLIDES: Settings = {
    "risk": "semivariance",
    "risk_weight": 0.1,
    "step_size": 0.02,
    "compression_budget": 0.002,
}
SHOCKS = {"outliers": "shocks", "tilt": 0.25}


def learner(settings: Settings, **changes: Any) -> colk.Settings:
    """COLK as the page sets it, with `changes`."""
    fixed = {"max_points": MAX_POINTS, "huber_width": HUBER_WIDTH, "threshold_step": THRESHOLD_STEP}
    settings = settings | fixed | changes
    capped = (settings["loss"], settings["risk"]) == ("huber", "semivariance")
    return shared.learner_settings(settings, risk_cap=RISK_CAP if capped else None)


def polk(settings: Settings, loss: str = "squared", **changes: Any) -> colk.Settings:
    """The same learner with no risk. It is the same whatever the risks' sliders say."""
    unused = {name: colk.COLK[name].default for name in (*RISK_OF, "tracking_rate")}
    return learner(settings | unused, risk="tilt", tilt=0, loss=loss, **changes)


OBJECTIVES = {
    "tilt": (
        r"\text{The tilt of Li et al., in the slides' loop:}",
        r"\min\; \tfrac{1}{\tau} \log \mathbb{E}\, e^{\tau \ell}",
        r"w = e^{\tau \ell} / g, \quad g \leftarrow (1 - \beta)\, g + \beta\, e^{\tau \ell(z')}",
    ),
    "semivariance": (
        r"\text{The slides' own risk:}",
        r"\min\; \mathbb{E}\ell + \eta\, \mathbb{E}(\ell - \mathbb{E}\ell)_+^2",
        r"w = 1 + u, \quad u = 2\eta\, (\ell - g)_+",
        r"g \leftarrow (1 - \beta)\, g + \beta\, \ell(z')",
    ),
    "cvar": (
        r"\text{The poster's risk, in the slides' loop:}",
        r"\min\; \mathrm{CV@R}_a(\ell)",
        rf"w = A / a, \quad t \leftarrow t - {THRESHOLD_STEP}\, (1 - A / a)",
    ),
}


def equations(settings: Settings) -> list[str]:
    step = r"f \leftarrow (1 - \lambda\alpha)\, f - \alpha\, w\, \nabla\ell"
    taken_back = r" + \alpha\, u\, \nabla\ell(z')" if settings["risk"] == "semivariance" else ""
    return [*OBJECTIVES[settings["risk"]], step + taken_back]
