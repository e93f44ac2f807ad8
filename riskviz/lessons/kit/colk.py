"""COLK's sliders, and the learner that they set. `replace` gives one another default or range."""

from typing import Any

from riskviz.learn.colk import COLK, COLKSettings
from riskviz.lessons.kit.parameters import Number, Settings

STEP_SIZE = Number.of(COLK["step_size"], 0.002, 1)
TRACKING_RATE = Number.of(COLK["tracking_rate"], 0.001, 1)
RIDGE = Number.of(COLK["ridge"], 0.0001, 0.5, default=0.001, zero=True)
COMPRESSION_BUDGET = Number.of(COLK["compression_budget"], 0.00001, 0.3, valid=(0, 1))
RISK_WEIGHT = Number.of(COLK["risk_weight"], 0.01, 5, zero=True)
BANDWIDTH = Number.of(COLK["bandwidth"], 0.01, 0.5)


def learner_settings(settings: Settings, **fixed: Any) -> COLKSettings:
    """Those of a lesson's settings that COLK knows by name, overlaid with `fixed`."""
    return COLKSettings(**{name: settings[name] for name in COLK if name in settings} | fixed)
