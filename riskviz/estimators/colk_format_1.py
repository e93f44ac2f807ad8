"""Pickles of the COLK estimators in format 1. They predict as they did, and go on learning."""

from typing import Any

import numpy as np

_DROPPED = ("outlier_cutoff", "outliers_", "_checked_settings", "_surveyed", "_centre")
_WARM_UP = 2048


def migrated(old: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Today's attributes. Parameters that it lacked get their `defaults`."""
    state = defaults | {name: value for name, value in old.items() if name not in _DROPPED}
    if "_learner" not in state:
        return state
    settings, features = state["_learner"]["settings"], state["n_features_in_"]
    centre, scale = state["_scaling"] or (np.zeros(features), np.ones(features))
    low, high = state.pop("_range")
    clips = state["_scaling"] is not None and settings["kernel"] == "gaussian"
    state["_scaling"] = {
        "centre": centre,
        "scale": scale,
        "low": low,
        "high": high,
        "clips": clips,
        "intercept": state.pop("intercept_", 0.0),  # with its correction for corrupt targets
        "target_scale": state.pop("_target_scale", 1.0),
    }
    state["relevance_"] = (1.0,) * features
    state["_found"] = {name: settings[name] for name in ("bandwidth", "huber_width", "max_points")}
    # The old step was about 0.25/κ(x, x).
    height = 1.0 if settings["kernel"] == "gaussian" else 0.25 / settings["step_size"]
    state["_found"] |= {"relevance": state["relevance_"], "height": height}
    X, y = state.pop("_first_rows") or (np.empty((0, features)), np.empty(0))
    return state | {
        "n_passes_": state.get("n_passes_", 1),
        # Without a forgetting rate on record, the next partial_fit takes up today's settings.
        "_given": {"relevance": "auto"} | state["_given"],
        "_streaming": True,
        "_seen": len(y) or _WARM_UP,
        "_recent": np.column_stack([X, y, np.ones(len(y))]),
        "_heaviest": 0.0,
    }
