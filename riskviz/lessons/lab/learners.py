"""The learners on offer, and their sliders, which start from what each chooses for the data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from riskviz.estimators.colk import COLKClassifier, COLKRegressor
from riskviz.estimators.cvar_sgd import CVaRSGDRegressor
from riskviz.lessons.kit import Number, Settings, colk
from riskviz.lessons.lab.problem import Problem, Rows

# What a slider move can afford.
COLK_STEPS, LINEAR_STEPS, POINTS = 6000, 500_000, 100

TAIL_FRACTION = Number(
    "tail_fraction",
    "α training tail",
    0.2,
    "The share of worst losses that training minimises. At 1 it is plain SGD.",
    0.02,
    1,
)
LINEAR_STEP = replace(colk.STEP_SIZE, label="β step size", help="How far a tail sample moves θ.")
THRESHOLD_STEP = Number(
    "threshold_step", "γ threshold step", 0.002, "How fast t finds the tail's edge.", 2e-5, 0.2
)
RISK_WEIGHT = replace(colk.RISK_WEIGHT, low=0.01, high=1, default=0.1, valid=(0, 100))
RISK_CAP = Number(
    "risk_cap",
    "cap on η's weight",
    3,
    "The most extra weight u that η gives one sample. A high cap needs a small step size.",
    0.1,
    30,
)
ROOMY_CAP, TOLERATED_R2 = 15, 0.02
HUBER_WIDTH = Number(
    "huber_width", "Huber width", 1, "The error beyond which the loss grows linearly.", 0.1, 10
)
MAX_POINTS = Number(
    "max_points",
    "dictionary limit",
    POINTS,
    "At this size the cheapest point goes, whatever ε says. A high limit slows the sliders.",
    5,
    300,
    whole=True,
)
PASSES = Number("n_passes", "passes", 1, "How often training goes through the rows.", 1, 10)


@dataclass(frozen=True)
class Learner:
    estimator: type
    fixed: Settings  # arguments that have no slider
    sliders: tuple[Number, ...]  # the first two are swept at first
    on_show: int  # how many sliders are not a click away
    neutral: Settings  # what switches its risk term off
    peer: str  # the scikit-learn model to stand beside it
    presets: dict[str, Settings]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(slider.name for slider in self.sliders)

    @property
    def start(self) -> Settings:
        return {slider.name: slider.default for slider in self.sliders}

    def arguments(self, settings: Settings) -> Settings:
        tuned = {name: settings[name] for name in self.names}
        return tuned | self.fixed | {"random_state": settings["seed"]}

    def model(self, settings: Settings) -> Any:
        return self.estimator(**self.arguments(settings))


PEERS: dict[str, Callable[[], Any]] = {
    "Ridge": lambda: make_pipeline(StandardScaler(), Ridge()),
    "SVR": lambda: TransformedTargetRegressor(
        make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler(), check_inverse=False
    ),
    "SVC": lambda: make_pipeline(StandardScaler(), SVC()),
}


def options(problem: Problem) -> dict[str, str]:
    if problem.classifies:
        return {"colk": "COLK, hinge loss"}
    return {"colk": "COLK, squared loss", "huber": "COLK, Huber loss", "linear": "CV@R-SGD, linear"}


def learner_for(problem: Problem, name: str) -> Learner:
    if name == "linear":
        return _linear(problem.train)
    if problem.classifies:
        return _kernel(problem, COLKClassifier, {}, "SVC")
    return _kernel(
        problem, COLKRegressor, {"loss": "huber" if name == "huber" else "squared"}, "SVR"
    )


def _with_room_for_risk(model: COLKRegressor, problem: Problem) -> COLKRegressor:
    """The model with a higher cap and a step to match, if that fits about as well.

    The cap keeps training stable along all of η's slider. A high one lets η do more, but it
    needs a small step, which is too slow for some tables.
    """
    shrink = (1 + model.risk_cap_) / (1 + ROOMY_CAP)
    changes = {
        name: shrink * model.resolved_params_[name] for name in ("step_size", "compression_budget")
    }
    roomy = COLKRegressor(**model.resolved_params_).set_params(risk_cap=ROOMY_CAP, **changes)
    score = roomy.fit(*problem.train).score(*problem.validation)
    return roomy if score >= model.score(*problem.validation) - TOLERATED_R2 else model


def _kernel(problem: Problem, estimator: type, fixed: Settings, peer: str) -> Learner:
    passes = math.ceil(COLK_STEPS / len(problem.train[1]))
    # Averaging is fit's own choice. Naming it makes a stream average too.
    fixed = fixed | {"average": True}
    chosen = estimator(risk_weight=RISK_WEIGHT.default, max_points=POINTS, n_passes=passes, **fixed)
    extra = []
    if fixed.get("loss") == "squared":
        chosen.set_params(risk_cap=RISK_CAP.default).fit(*problem.train)
        chosen = _with_room_for_risk(chosen, problem)
        extra = [replace(RISK_CAP, default=chosen.risk_cap_)]
    else:
        chosen.fit(*problem.train)
    if fixed.get("loss") == "huber":
        extra = [_around(HUBER_WIDTH, chosen.huber_width_, 10, 10)]
    step = _around(colk.STEP_SIZE, chosen.step_size_, 20, 50)
    # A budget well beyond the step size drops every new point.
    headroom = max(1.5 * chosen.step_size_ / chosen.compression_budget_, 3)
    budget = _around(colk.COMPRESSION_BUDGET, chosen.compression_budget_, 3, headroom)
    sliders = [
        RISK_WEIGHT,
        budget,
        step,
        _around(colk.BANDWIDTH, chosen.bandwidth_, 8, 8),
        _around(colk.RIDGE, chosen.ridge_, 100, 300),
        colk.TRACKING_RATE,
        *extra,
        MAX_POINTS,
        _passes(passes),
    ]
    neutral = {"risk_weight": 0}
    presets: dict[str, Settings] = {
        "Starting settings": {},
        "Risk-neutral": neutral,
        "Tail first": {"risk_weight": 0.5},
        "Small dictionary": {"max_points": 20},
    }
    return Learner(estimator, fixed, tuple(sliders), 5, neutral, peer, presets)


def _linear(train: Rows) -> Learner:
    chosen = CVaRSGDRegressor(TAIL_FRACTION.default).fit(*train)
    sliders = (
        TAIL_FRACTION,
        _around(LINEAR_STEP, chosen.step_size_, 100, 1000),
        _around(THRESHOLD_STEP, chosen.threshold_step_, 100, 100),
        replace(_around(colk.RIDGE, chosen.ridge_, 10, 1000), help="The penalty λ‖θ‖²."),
        _passes(min(chosen.n_passes_, math.ceil(LINEAR_STEPS / len(train[1])))),
    )
    neutral = {"tail_fraction": 1}
    presets: dict[str, Settings] = {
        "Starting settings": {},
        "Risk-neutral": neutral,
        "Tail first": {"tail_fraction": 0.1},
    }
    return Learner(CVaRSGDRegressor, {}, sliders, 4, neutral, "Ridge", presets)


def _around(slider: Number, value: float, below: float, above: float) -> Number:
    """The slider with round ends on either side of the value that the learner chose."""
    low, high = (float(f"{end:.1g}") for end in (value / below, value * above))
    return replace(slider, default=float(f"{value:.2g}"), low=low, high=high, valid=None)


def _passes(passes: int) -> Number:
    return replace(PASSES, default=passes, high=10 * passes, whole=True)
