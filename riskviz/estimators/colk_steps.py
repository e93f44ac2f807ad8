"""The learner's settings from an estimator's. docs/colk-estimators.md gives each rule its reason.

`given` holds the estimator's parameters. `found` holds what its rows suggest for those that are
"auto", with their "noise" σ and the "height" κ(x, x) of a tall bump.
"""

import math
from typing import Any

import numpy as np

from riskviz.learn.colk import COLK, Settings

Values = dict[str, Any]

STREAM_ROWS = 10_000  # A stream's ridge is that of a table this long.
FORGETTING_RATE = 0.002
LEAST_NOISE = 1e-9
TILT_RAMP = 2000  # steps
MILD_CAP, USUAL_CAP = 0.15, 4.0


def settings_from(given: Values, chosen: Values) -> Settings:
    """What is given, then what was chosen, then the learner's own defaults."""
    noise = max(chosen.get("noise", 1.0), LEAST_NOISE)
    values: Values = {"huber_width": 1.5 * noise, "tilt": -1 / (3 * noise) ** 2} | chosen
    values |= {name: value for name, value in given.items() if value != "auto"}
    return Settings(**{k: v for k, v in values.items() if k in COLK}, when_full="drop_cheapest")


def takes_steps(given: Values) -> bool:
    """Whether `fit` runs the recursion, and does not solve."""
    return given["step_size"] != "auto" or given["n_passes"] != "auto"


def is_mild(given: Values) -> bool:
    """Whether the risk is the regressor's default."""
    default = {"risk": "semivariance", "risk_weight": "auto", "loss": "squared"}
    return default.items() <= given.items()


def needs_search(given: Values) -> bool:
    """Whether any "auto" depends on how well the rows can be fitted."""
    used = {
        "bandwidth": given["kernel"] == "gaussian",
        "huber_width": given["loss"] == "huber",
        "tilt": given["risk"] == "tilt",
    }
    names = "step_size", "ridge", "compression_budget", *used
    return any(given.get(name) == "auto" and used.get(name, True) for name in names)


def first_findings(given: Values, X: np.ndarray, n_classes: int) -> Values:
    """What needs no search."""
    rows, features = X.shape
    relevance = (1.0,) * features if given["relevance"] == "auto" else given["relevance"]
    if len(relevance) != features:
        raise ValueError(f"relevance must have {features} numbers, one for each feature.")
    wanted = max(min(2 * math.isqrt(rows), 300), 2 * features * max(2 * n_classes, 1))
    found = {"relevance": relevance, "max_points": min(max(wanted, 100), 2000), "height": 1.0}
    if given["loss"] == "huber":  # It says that the largest losses are not to be prepared for.
        found["risk_weight"] = 0.0
    if given["kernel"] == "polynomial":
        with np.errstate(over="ignore"):
            heights = (((X * relevance) ** 2).sum(axis=1) + given["kernel_offset"]) ** given[
                "degree"
            ]
        if not np.isfinite(heights.sum()):
            raise ValueError(f"The kernel overflows on these rows. Lower degree={given['degree']}.")
        slack = 1 if given["loss"] == "squared" else 4  # A bounded slope survives an overshoot.
        found["height"] = float(max(heights.mean(), heights.max() / slack)) or 1.0
    return found


def step_settings(given: Values, found: Values, *, stream: bool) -> Settings:
    """Settings for the recursion, in `fit` or on a stream."""
    automatic, hinge = given["step_size"] == "auto", given["loss"] == "hinge"
    noise, chosen = found.get("noise"), dict(found)
    chosen["average"] = automatic or not stream or given["forgetting_rate"] not in ("auto", 0)
    chosen["forgetting_rate"] = FORGETTING_RATE if stream and automatic else 0.0
    chosen["risk_cap"] = _risk_cap(given, found)
    if given["compression_budget"] != "auto":
        chosen["max_points"] = 1000
    if noise is None:  # Every step setting is given.
        return settings_from(given, chosen)

    noise = max(noise, LEAST_NOISE)
    if stream:  # A table's own ridge can be so large that f could never follow a change.
        chosen["ridge"] = noise**2 / STREAM_ROWS
    chosen["threshold_step"] = 0.3 * given["tail_fraction"] * noise**2
    if given["tilt"] == "auto" and takes_steps(given):  # At f = 0, every row looks like an outlier.
        chosen["tilt_ramp"] = TILT_RAMP
    step = given["step_size"]
    if automatic:
        step = _automatic_step(settings_from(given, chosen), noise) / found["height"]
    chosen["step_size"], chosen["ridge"] = step, min(chosen["ridge"], 0.1 / step)
    chosen["compression_budget"] = step * found["height"] ** 0.5 * (0.4 if hinge else 0.1 * noise)
    return settings_from(given, chosen)


def _risk_cap(given: Values, found: Values) -> float | None:
    """Later rows may be wilder than any seen, so an automatic step or η needs a cap."""
    automatic = given["step_size"] == "auto"
    if is_mild(given) and (automatic or given["standardize"]):
        return min(found.get("risk_cap", MILD_CAP), 1.0)
    if given["risk"] == "semivariance" and given["loss"] == "huber":
        return 1.0
    return USUAL_CAP if automatic and given["risk"] != "cvar" else None


def _automatic_step(settings: Settings, noise: float) -> float:
    """α for κ(x, x) = 1. A larger one lets f relax between heavy samples, which undoes the risk."""
    if settings.cvar_limit is not None:  # Its price ν settles only under small steps.
        return settings.tail_fraction / 8
    excess = 15 * noise**2  # of the loss over its mean, where the error is 4σ
    heavy = {
        "semivariance": 1 + 2 * settings.risk_weight * excess,
        "cvar": 1 / settings.tail_fraction,
        "tilt": max(1 + settings.tilt * excess, 1.5),
    }[settings.risk]
    if settings.risk_cap is not None:
        heavy = min(heavy, 1 + settings.risk_cap)
    return (0.5 if settings.loss == "hinge" else 0.15) / heavy
