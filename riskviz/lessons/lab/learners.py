"""The learners and risks on offer, with sliders that start from the training rows alone."""

import math
from dataclasses import dataclass, replace
from typing import Any

import riskviz
from riskviz.lessons.kit import Choice, Number, Settings
from riskviz.lessons.lab import risks
from riskviz.lessons.lab.choices import TASK, Choices
from riskviz.lessons.lab.dataset import Dataset
from riskviz.tuning.examples import EXAMPLES

STEPS = {"colk": 6000, "huber": 6000, "linear": 500_000}  # what a slider move can afford
REGRESSORS = {"colk": "COLK, squared loss", "huber": "COLK, Huber loss", "linear": "CV@R-SGD"}
OF_STEPS = {"compression_budget", "step_size", "n_passes", "threshold_step", "tracking_rate"}
TRAINING = {"steps": "step by step", "exact": "solved exactly"}


@dataclass(frozen=True)
class Recipe:
    """How the page's settings become a model."""

    name: str
    label: str
    estimator: str  # its name in `riskviz`, which loads it on first use
    fixed: Settings  # arguments that have no slider
    risk: risks.OfferedRisk
    sliders: tuple[Number, ...]  # the first two are swept at first

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(slider.name for slider in self.sliders)

    @property
    def controls(self) -> tuple[str, ...]:
        return "learner", "risk", "training", *self.names[:4]

    @property
    def presets(self) -> dict[str, Settings]:
        small = {"Small dictionary": {"max_points": 20}} if "max_points" in self.names else {}
        return {"Starting settings": {}, **self.risk.presets, **small}

    def arguments(self, settings: Settings) -> Settings:
        tuned = {name: settings[name] for name in self.names}
        return self.fixed | self.risk.fixed | tuned | {"random_state": settings["seed"]}

    def model(self, settings: Settings, **more: Any) -> Any:
        return getattr(riskviz, self.estimator)(**self.arguments(settings) | more)

    def neutral_model(self) -> Any:
        """With no risk, the slider's largest dictionary, and all else automatic."""
        if self.name == "linear":
            return riskviz.CVaRSGDRegressor(tail_fraction=1, random_state=0)
        loss = {"loss": "huber"} if self.name == "huber" else {}
        return getattr(riskviz, self.estimator)(**loss, risk_weight=0, max_points=300)


def choose(choices: Choices) -> Recipe:
    classifies = choices.settings["task"] == "classification"
    offered = {"colk": "COLK, hinge loss"} if classifies else REGRESSORS
    name = choices.ask(Choice("learner", "learner", "colk", "The model to tune.", offered), TASK)
    usable = {key: risk for key, risk in risks.RISKS.items() if classifies or key != "limit"}
    risk = _choose_risk({"cvar": risks.LINEAR} if name == "linear" else usable, choices)
    training = _choose_training(choices)
    label = f"{offered[name]}; {risk.label}; {TRAINING[training]}"
    if name == "linear":
        return Recipe(name, label, "CVaRSGDRegressor", {}, risk, risk.sliders)

    # Averaging is fit's own choice. Naming it makes a stream average too.
    fixed: Settings = {"average": True} if training == "steps" else {}
    unused = set() if training == "steps" else {*OF_STEPS, "risk_cap"}
    if classifies:
        estimator, unused = "COLKClassifier", unused | {"threshold_step", "risk_cap", "huber_width"}
    else:
        estimator, fixed["loss"] = "COLKRegressor", "huber" if name == "huber" else "squared"
        unused.add("risk_cap" if name == "huber" else "huber_width")
    sliders = risk.sliders[0], *risks.KERNEL_SLIDERS, *risk.sliders[1:]
    used = tuple(slider for slider in sliders if slider.name not in unused)
    return Recipe(name, label, estimator, fixed, risk, used)


def _choose_risk(offered: dict[str, risks.OfferedRisk], choices: Choices) -> risks.OfferedRisk:
    for key, risk in offered.items():
        # To name η, τ or b is to choose the one risk that has it.
        if key != "cvar" and risk.sliders[0].name in choices.changes:
            choices.changes.setdefault("risk", key)
    labels = {key: risk.label for key, risk in offered.items()}
    asked = Choice("risk", "risk", "cvar", "What training minimises.", labels)
    return offered[choices.ask(asked, (*TASK, "learner"))]


def _choose_training(choices: Choices) -> str:
    """A regression on your own table opens on the optimum. Solving for classes is too slow."""
    settings, offered, owners = choices.settings, TRAINING, [*TASK, "learner"]
    if settings["view"] == "stream" or settings["learner"] == "linear":
        offered, owners = {"steps": TRAINING["steps"]}, ["view"]
    elif not choices.changes.keys().isdisjoint(OF_STEPS):  # As in the estimators.
        choices.changes.setdefault("training", "steps")
    solves = settings["table"] not in EXAMPLES and settings["task"] == "regression"
    default = "exact" if solves and "exact" in offered else "steps"
    about = "Steps are what a stream can do. Solving needs every row, and finds the optimum."
    return choices.ask(Choice("training", "training", default, about, offered), owners)


def started(recipe: Recipe, dataset: Dataset, neutral: Any) -> Recipe:
    """With each automatic slider placed round what one fit chooses. `neutral` is fitted."""
    if dataset.classifies and recipe.names[0] == "tail_fraction":
        # In a tail that is mostly mistakes, scores of 0 have the least CV@R.
        tail, *others = recipe.sliders
        mistakes = 1 - neutral.score(*dataset.train)
        roomy = min(max(round(2.5 * mistakes, 1), tail.default), 1)
        recipe = replace(recipe, sliders=(replace(tail, default=roomy), *others))
    affordable = math.ceil(STEPS[recipe.name] / len(dataset.train[1]))
    start: Settings = {
        s.name: "auto" if isinstance(s, risks.Automatic) else s.default for s in recipe.sliders
    }
    start |= {"n_passes": "auto" if recipe.name == "linear" else affordable, "seed": 0}
    # A risk-neutral step, divided by the heaviest weight, is stable along all of η's slider.
    is_capped = {"risk_weight", "risk_cap"} <= start.keys()
    model = recipe.model(start | {"risk_weight": 0} if is_capped else start).fit(*dataset.train)
    chosen = model.resolved_params_
    for name in ("step_size", "compression_budget") if is_capped else ():
        chosen[name] /= 1 + start["risk_cap"]
    passes = min(affordable, model.n_passes_)
    if "step_size" not in start:  # Each feature's own scale was searched for. Keep it.
        relevance = [float(f"{each:.3g}") for each in model.relevance_]
        recipe = replace(recipe, fixed=recipe.fixed | {"relevance": relevance})

    def placed(slider: Number) -> Number:
        if slider.name == "n_passes":
            return replace(slider, default=passes, high=10 * passes, valid=(1, 10 * affordable))
        if not isinstance(slider, risks.Automatic):
            return slider
        value = min(max(chosen[slider.name], 1e-12), 1e3)  # Both ends stay valid.
        low, high = (float(f"{value * end:.1g}") for end in (slider.low, slider.high))
        return replace(slider, default=float(f"{value:.2g}"), low=low, high=high)

    return replace(recipe, sliders=tuple(map(placed, recipe.sliders)))
