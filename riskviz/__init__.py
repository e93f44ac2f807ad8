"""Learn and tune risk-aware learning: CV@R-SGD and COLK, live under your sliders."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that a lesson page never pays for scikit-learn or pandas.
_HOMES = {
    "show": "ui.app",
    "dashboard": "ui.app",
    "figures": "ui.downloads",
    "cvar": "learn.risk",
    "value_at_risk": "learn.risk",
    "read_table": "data.tables",
    "prepare_table": "data.prepare",
    "CVaRSGDRegressor": "estimators.cvar_sgd",
    "COLKRegressor": "estimators.colk",
    "COLKClassifier": "estimators.colk",
    "cvar_scorer": "estimators.scoring",
    "DivergenceError": "learn.errors",
    "sweep": "tuning.sweep",
    "evaluate": "tuning.evaluation",
    "example_table": "tuning.examples",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'riskviz' has no attribute {name!r}")
    return getattr(import_module(f"riskviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
