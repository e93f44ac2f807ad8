"""Outliers: one slider takes COLK from ignoring large errors to preparing for them."""

from collections.abc import Mapping
from typing import Any

from riskviz.lessons.kit import Lesson, Settings
from riskviz.lessons.outliers import fit, real, runs, spread
from riskviz.lessons.outliers.parameters import PARAMETERS, RISK_OF

PLACE = 5
# What format-1 links, and calls that give η alone, take for granted.
FORMAT_1 = {
    "risk": "semivariance",
    "loss": "huber",
    "outlier_share": 0.15,
    "vary": "risk_weight",
    "noise": "outliers",
}


def implied(changes: Mapping[str, Any], current: Settings | None) -> Settings:
    """Moving a risk's own slider chooses that risk."""
    if current is None and "risk_weight" in changes and "risk" not in changes:
        return FORMAT_1
    return next(({"risk": RISK_OF[name]} for name in changes if name in RISK_OF), {})


def migrate(fields: dict[str, str]) -> dict[str, str]:
    if fields.get("view") == "runs":  # It has one frame now.
        fields.pop("frame", None)
    written = "v" in fields
    return {name: str(value) for name, value in FORMAT_1.items()} | fields if written else fields


def lesson() -> Lesson:
    return Lesson(
        name="outliers",
        title="Outliers",
        parameters=(*PARAMETERS, spread.VARY, spread.NOISE, real.DATA_SET),
        views=(fit.VIEW, runs.VIEW, spread.VIEW, real.VIEW),
        implied=implied,
        migrate=migrate,
    )
